#pragma once

#include <string>
#include <vector>

#include "machine/job.hpp"

namespace overlapsim {

/// The job's block of nodes, and which of them it may use.
struct Allocation {
  Grid block;
  std::vector<bool> is_hole;
  int nodes = 0;
  int ranks = 0;
  int ranks_per_node = 1;

  /// In the block's order.
  std::vector<int> free_nodes() const;
};

/// The block's node for each rank, by any mapping but a file.
std::vector<int> map_ranks(const Mapping& mapping, const Allocation& allocation);

/// X, Y and Z for up to three axes; A, B, C and so on for more.
char axis_letter(int axis, int axes);

/// Turns an order's letters, listed from the fastest, into the way that users spell them, and back. Blue Gene/P lists
/// X, Y, Z and T from the fastest, and Blue Gene/Q lists A, B, C, ... and T from the slowest.
std::string spelt_order(std::string letters, int axes);

/// "tile 4x4x4, tilt".
std::string mapping_text(const Mapping& mapping);

}  // namespace overlapsim
