#pragma once

#include "collectives/stage.hpp"
#include "graph/actions.hpp"

namespace overlapsim {

/// What a flat algorithm is told. In the cost formulas p is `size`, and m is `bytes`.
struct Order {
  int size = 1;
  double bytes = 0;
  double segment = 0;  ///< 0 for one piece.
  Shape box{};         ///< For `torus`.
};

/// What runs in place of an algorithm that cannot serve a team of this size, or else the algorithm itself.
Algorithm usable_algorithm(CollectiveOp op, Algorithm algorithm, int size);

/// The algorithm is usable, and is neither `library` nor `by_node`.
Stages stages_of(CollectiveOp op, Algorithm algorithm, const Order& order);

/// A dissemination along each axis of a box, or among a group in its own order if `sides` has one axis.
Stages offloaded_stages(const Shape& sides, double bytes);

}  // namespace overlapsim
