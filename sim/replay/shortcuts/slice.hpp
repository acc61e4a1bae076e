#pragma once

#include <optional>

#include "replay/setup.hpp"

namespace overlapsim {

/// A halo's first nodes, closed into a ring. They stand for all the others, which differ by their routes alone.
///
/// Take 62x48x44 ranks on 1,023 nodes. Four planes fill 93 nodes, so the ranks lie the same way on every 93, but the
/// switches do not. A message from node 3 to node 26 of the slice then also stands for
/// those from 96 to 119, from 189 to 212, and so on. They all move in step, and each loads the links between its own
/// switches. So every such link has the traffic that it has in the whole job.
struct Slice {
  int nodes = 0;
  int all_nodes = 0;

  double copies() const { return 1.0 * all_nodes / nodes; }
  /// The last nodes lie before the first in the ring, even if the slice does not divide the job.
  int first_like(int node) const { return node >= all_nodes - nodes ? node - (all_nodes - nodes) : node % nodes; }
};

/// A message is as slow as the slowest of its copies, and takes as long to simulate as all their routes.
inline constexpr double most_slice_copies = 16;

/// Absent unless one can stand for the job, and is at most a third of it. `row_length` ranks are simulated as one.
std::optional<Slice> find_slice(const Setup& setup, int row_length);

}  // namespace overlapsim
