// Allgathers of m a rank. L is a message's latency, and b the time of a byte.

#include <algorithm>

#include "collectives/algorithms/flat.hpp"

namespace overlapsim::flat {

/// (p - 1) (L + m b).
Stages ring_allgather(const Order& order) { return {ring_of(order.size - 1, {Offsets{order.size}, order.bytes})}; }

/// log2(p) L + (p - 1) m b, where p is a power of two. Partners swap all that they have.
Stages doubling_allgather(const Order& order) {
  std::vector<Round> rounds;
  for (int mask = 1; mask < order.size; mask *= 2)
    rounds.push_back({Hypercube{Core(order.size), mask}, order.bytes * mask});
  return {listed(rounds, Symmetry::exclusive_or)};
}

/// ceil(log2 p) L + (p - 1) m b. The blocks end up rotated, and are copied into place.
Stages bruck_allgather(const Order& order) {
  std::vector<Round> rounds;
  for (int distance = 1; distance < order.size; distance *= 2) {
    rounds.push_back({Offsets{order.size, -distance}, order.bytes * std::min(distance, order.size - distance)});
  }
  rounds.back().copied_bytes = order.bytes * order.size;
  return {listed(rounds, Symmetry::rotation)};
}

/// p L / 2 + (p - 1) m b, where p is even. A member swaps with its two neighbours in turn: first its own block, and
/// then the last two that it got.
Stages neighbour_allgather(const Order& order) {
  const auto round = [order](int index) {
    return Round{Neighbours{order.size, index % 2}, order.bytes * (index == 0 ? 1 : 2)};
  };
  return {{.rounds = order.size / 2,
           .round = round,
           .symmetry = Symmetry::even_rotation,
           .sends = order.size / 2.0,
           .is_series = true}};
}

/// A ring along each axis, and so (sides - axes) L + (p - 1) m b, where `sides` is the sum of the box's sides. The
/// ranks of a node, which are the first axis, come last, so that no block crosses a link twice.
Stages torus_allgather(const Order& order) {
  const Grid box(order.box);
  Stages stages;
  double bytes = order.bytes;
  for (int axis = box.axes() - 1; axis >= 0; --axis) {
    stages.push_back(ring_along(box, axis, bytes));
    bytes *= box.extent(axis);
  }
  return stages;
}

}  // namespace overlapsim::flat
