#include "collectives/rounds.hpp"

#include <algorithm>
#include <bit>
#include <optional>

namespace overlapsim {
namespace {

int ceil_log2(int count) { return static_cast<int>(std::bit_width(static_cast<unsigned>(count) - 1)); }

/// The members by core and then along each axis of the torus, if they fill a box of nodes evenly.
std::optional<Formation> box_of_nodes(std::vector<int> members, const Placement& placement) {
  std::stable_sort(members.begin(), members.end(),
                   [&](int one, int other) { return placement.node_of[one] < placement.node_of[other]; });
  const Grid& nodes = placement.topology->nodes();
  const int corner = placement.node_of[members.front()];
  const int far_corner = placement.node_of[members.back()];
  Shape shape{static_cast<int>(
      std::count_if(members.begin(), members.end(), [&](int rank) { return placement.node_of[rank] == corner; }))};
  for (int axis = 0; axis < nodes.axes(); ++axis) {
    shape.push_back(nodes.coordinate(far_corner, axis) - nodes.coordinate(corner, axis) + 1);
    if (shape.back() < 1) return std::nullopt;
  }
  if (volume(shape) != std::ssize(members)) return std::nullopt;
  const Grid box(shape);
  for (int place = 0; place < box.size(); ++place) {
    int node = corner;
    for (int axis = 0; axis < nodes.axes(); ++axis) node += box.coordinate(place, axis + 1) * nodes.stride(axis);
    if (placement.node_of[members[place]] != node) return std::nullopt;
  }
  return Formation{box, std::move(members)};
}

/// Aoki et al., Eq. 3 and 5: on an axis of q, the i-th round passes on q - i blocks of m p / q.
Round ring_alltoall_round(const Grid& grid, double bytes, int index) {
  int axis = 0;
  for (; index >= grid.extent(axis) - 1; ++axis) index -= grid.extent(axis) - 1;
  const int extent = grid.extent(axis);
  return {{Pattern::Kind::shift, axis, 1}, bytes * grid.size() / extent * (extent - 1 - index)};
}

/// The numbers below `count` that have the bit of value `bit` set.
int count_with_bit(int count, int bit) { return count / (2 * bit) * bit + std::max(0, count % (2 * bit) - bit); }

}  // namespace

int Pattern::receiver(const Grid& grid, int place) const {
  if (kind == Kind::shift) return grid.neighbour(place, axis, distance);
  return place % (2 * distance) == 0 && place + distance < grid.size() ? place + distance : none;
}

int Pattern::sender(const Grid& grid, int place) const {
  if (kind == Kind::shift) return grid.neighbour(place, axis, -distance);
  return place % (2 * distance) == distance ? place - distance : none;
}

Algorithm choose_algorithm(const Collective& collective, int size, const MpiSpec& mpi) {
  if (collective.algorithm != Algorithm::by_size) return collective.algorithm;
  if (collective.op == CollectiveOp::alltoall && collective.bytes <= mpi.bruck_up_to) return Algorithm::bruck;
  if (collective.op == CollectiveOp::alltoall && collective.bytes > mpi.direct_up_to) return Algorithm::pairwise;
  if (collective.op == CollectiveOp::allreduce && collective.bytes / size >= mpi.ring_from) return Algorithm::ring;
  return algorithms_of(collective.op).front().second;
}

Formation form_up(std::vector<int> members, Algorithm algorithm, const Platform& platform, const Placement& placement) {
  const int size = std::ssize(members);
  if (algorithm == Algorithm::torus) {
    if (platform.network.topology == TopologyKind::torus) {
      if (auto box = box_of_nodes(members, placement)) return std::move(*box);
    }
    return {Grid(nearest_cube(size, 3)), std::move(members)};
  }
  const bool is_hypercube =
      algorithm == Algorithm::recursive_doubling && std::has_single_bit(static_cast<unsigned>(size));
  return {Grid(is_hypercube ? Shape(ceil_log2(size), 2) : Shape{size}), std::move(members)};
}

int count_rounds(CollectiveOp op, Algorithm algorithm, const Grid& grid) {
  switch (algorithm) {
    case Algorithm::direct:
      return grid.size() > 1 ? 1 : 0;
    case Algorithm::pairwise:
    case Algorithm::ring:
    case Algorithm::torus: {
      int rounds = 0;
      for (const int extent : grid.extents()) rounds += extent - 1;
      return op == CollectiveOp::allreduce ? 2 * rounds : rounds;
    }
    default:
      return ceil_log2(grid.size());
  }
}

Round round_of(CollectiveOp op, Algorithm algorithm, const Grid& grid, double bytes, int index) {
  using enum Pattern::Kind;
  switch (algorithm) {
    case Algorithm::pairwise:
      return {{shift, 0, index + 1}, bytes};
    case Algorithm::ring:
    case Algorithm::torus:
      if (op == CollectiveOp::alltoall) return ring_alltoall_round(grid, bytes, index);
      return {{shift, 0, 1}, op == CollectiveOp::allreduce ? bytes / grid.size() : bytes};
    case Algorithm::bruck:
      return {{shift, 0, 1 << index}, bytes * count_with_bit(grid.size(), 1 << index)};
    case Algorithm::recursive_doubling:
      // Where the size is no power of two, each member sends 1, 2, 4, ... places on instead.
      return {grid.axes() > 1 ? Pattern{shift, index, 1} : Pattern{shift, 0, 1 << index}, bytes};
    case Algorithm::binomial:
      return {{tree, 0, 1 << (ceil_log2(grid.size()) - 1 - index)}, bytes};
    default:
      return {{all_pairs}, bytes};
  }
}

}  // namespace overlapsim
