// Reductions of a vector of m, and barriers. L is a message's latency, b the time of a byte, and q the largest power
// of two within p. Members past q first fold their vectors into the core, which adds L + m b.

#include "collectives/algorithms/flat.hpp"

namespace overlapsim::flat {
namespace {

std::vector<Round> folding_in(const Core& core, double bytes) {
  if (core.extra == 0) return {};
  return {{Fold{core}, bytes, true}};
}

Stages folding_out(std::vector<Round> rounds, const Core& core, double bytes) {
  if (core.extra > 0) rounds.push_back({Fold{core, false}, bytes});
  return {listed(std::move(rounds), core.extra == 0 ? Symmetry::exclusive_or : Symmetry::none)};
}

/// Each member of the core ends with 1 / q of the result.
std::vector<Round> halving(const Core& core, double bytes) {
  std::vector<Round> rounds = folding_in(core, bytes);
  for (int mask = 1; mask < core.size; mask *= 2) rounds.push_back({Hypercube{core, mask}, bytes / mask / 2, true});
  return rounds;
}

}  // namespace

/// log2(q) (L + m b): partners swap and combine their whole vectors.
Stages doubling_allreduce(const Order& order) {
  const Core core(order.size);
  std::vector<Round> rounds = folding_in(core, order.bytes);
  for (int mask = 1; mask < core.size; mask *= 2) rounds.push_back({Hypercube{core, mask}, order.bytes, true});
  return folding_out(rounds, core, order.bytes);
}

/// 2 log2(q) L + 2 (1 - 1/q) m b: halving, and then the same rounds in reverse.
Stages rabenseifner_allreduce(const Order& order) {
  const Core core(order.size);
  std::vector<Round> rounds = halving(core, order.bytes);
  for (int mask = core.size / 2; mask > 0; mask /= 2) rounds.push_back({Hypercube{core, mask}, order.bytes / mask / 2});
  return folding_out(rounds, core, order.bytes);
}

/// The same cost: halving, and then the pieces are gathered at the root.
Stages rabenseifner_reduce(const Order& order) {
  const Core core(order.size, /*keeps_odd=*/false);
  std::vector<Round> gathering;
  for (int mask = core.size / 2; mask > 0; mask /= 2)
    gathering.push_back({Hypercube{core, mask, Hypercube::Kind::gather}, order.bytes / mask / 2});
  Stages stages{listed(halving(core, order.bytes), Symmetry::none), listed(gathering, Symmetry::none)};
  stages.front().is_tree = core.extra > 0;  // Those that sit out leave at once.
  stages.back().is_tree = true;
  return stages;
}

/// (p - 1) (L + m b / p).
Stages ring_reduce_scatter(const Order& order) {
  return {ring_of(order.size - 1, {Offsets{order.size}, order.bytes / order.size, true})};
}

/// 2 (p - 1) (L + m b / p).
Stages ring_allreduce(const Order& order) {
  return ring_reduce_scatter(order) + ring_allgather({order.size, order.bytes / order.size});
}

/// 2 (sides - axes) L + 2 (1 - 1/p) m b: a reducing ring along each axis of a box, and then the same rings in reverse.
Stages torus_allreduce(const Order& order) {
  const Grid box(order.box);
  Stages stages;
  double bytes = order.bytes;
  for (int axis = 0; axis < box.axes(); ++axis) {
    bytes /= box.extent(axis);
    stages.push_back(ring_along(box, axis, bytes, /*reduces=*/true));
  }
  return stages + torus_allgather({.size = order.size, .bytes = bytes, .box = order.box});
}

/// log2(q) L + (1 - 1/p) m b: a member sends the blocks of its partner's half, the largest half first.
Stages halving_reduce_scatter(const Order& order) {
  const Core core(order.size);
  const double block = order.bytes / order.size;
  std::vector<Round> rounds = folding_in(core, order.bytes);
  for (int mask = core.size / 2; mask > 0; mask /= 2)
    rounds.push_back({Hypercube{core, mask, Hypercube::Kind::swap_blocks}, block * mask, true});
  return folding_out(rounds, core, block);
}

/// (p - 1) (L + m b / p): in round i, its block to the member i places on.
Stages pairwise_reduce_scatter(const Order& order) {
  Stage stage = pairwise_alltoall({order.size, order.bytes / order.size}).front();
  stage.round = [plain = stage.round](int index) {
    Round round = plain(index);
    round.reduces = true;
    return round;
  };
  return {stage};
}

/// ceil(log2 p) (L + m b): to the members 1, 2, 4, ... places on. Bruck and Ho (1993) reduce this way for any p.
Stages dissemination(const Order& order) {
  std::vector<Round> rounds;
  for (int distance = 1; distance < order.size; distance *= 2)
    rounds.push_back({Offsets{order.size, distance}, order.bytes, true});
  return {listed(rounds, Symmetry::rotation)};
}

}  // namespace overlapsim::flat
