#pragma once

#include <tuple>
#include <vector>

#include "graph/task.hpp"
#include "machine/placement.hpp"

namespace overlapsim {

/// A group's members on the grid that an algorithm shifts along: a ring is one axis, and a hypercube many of 2.
struct Formation {
  Grid grid;
  std::vector<int> members;
};

/// Who sends to whom in a round.
struct Pattern {
  enum class Kind { all_pairs, shift, tree };
  Kind kind = Kind::all_pairs;
  int axis = 0;
  int distance = 0;

  /// Of a shift or a tree: the place that `place` sends to or receives from, or `none`.
  int receiver(const Grid& grid, int place) const;
  int sender(const Grid& grid, int place) const;

  bool operator<(const Pattern& other) const {
    return std::tie(kind, axis, distance) < std::tie(other.kind, other.axis, other.distance);
  }
};

struct Round {
  Pattern pattern;
  double bytes = 0;  ///< Of each message.
};

/// The collective's algorithm, with `auto` resolved for a group of `size`.
Algorithm choose_algorithm(const Collective& collective, int size, const MpiSpec& mpi);

Formation form_up(std::vector<int> members, Algorithm algorithm, const Platform& platform, const Placement& placement);

int count_rounds(CollectiveOp op, Algorithm algorithm, const Grid& grid);

/// Round `index`, from 0, of a collective of `bytes`.
Round round_of(CollectiveOp op, Algorithm algorithm, const Grid& grid, double bytes, int index);

}  // namespace overlapsim
