#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/grid.hpp"
#include "base/names.hpp"

namespace overlapsim {

/// What a piece of computation needs. Work and flops add up.
struct Cost {
  double work = 0;  ///< Seconds on one thread.
  double flops = 0;
  double memory_traffic = 0;

  Cost operator*(double times) const { return {work * times, flops * times, memory_traffic * times}; }
  double seconds_at(double flops_per_second) const { return work + flops / flops_per_second; }
};

/// Which of a rank's threads run a compute task.
enum class Lane { team, workers, master };

struct Compute {
  Cost cost{};
  Lane lane = Lane::team;
  std::optional<double> counted_flops{};  ///< Where the report must not count `cost.flops`.
  int chunks = 0;                         ///< Indivisible pieces of the loop; 0 for a loop that divides perfectly.
  bool opens_region = true;
  double poll_every = 0;

  double useful_flops() const { return counted_flops.value_or(cost.flops); }
};

/// Tracers pack more than an MPI tag into GOAL's, so it has 64 bits.
using Tag = std::uint64_t;
inline constexpr Tag any_tag = ~Tag{0};

struct Send {
  double bytes = 0;
  int to = 0;
  Tag tag = 0;
  double lead_time = 0;  ///< Before it is posted, beside the overhead.
  int nic = none;        ///< A rank's sends on one NIC move one at a time. With `none`, it waits for no other.
};

struct Receive {
  double bytes = 0;  ///< The most that it has room for.
  int from = 0;      ///< `none` is any rank.
  Tag tag = 0;
};

/// Sends to the rank `shift` places along `axis`, and receives from the one as far the other way.
struct Exchange {
  double bytes = 0;
  int axis = 0;
  int shift = 1;
  bool periodic = true;

  // Both are `none` at a wall.
  int destination(const Grid& ranks, int rank) const { return ranks.neighbour(rank, axis, shift, periodic); }
  int source(const Grid& ranks, int rank) const { return ranks.neighbour(rank, axis, -shift, periodic); }
};

struct Wait {
  std::vector<int> requests;  ///< Positions in the same program.
};

enum class Store { file_system, memory };

struct Write {
  double bytes = 0;
  Store store = Store::file_system;
};

enum class CollectiveOp { alltoall, allreduce, allgather, bcast, barrier };
enum class Algorithm { direct, pairwise, ring, torus, bruck, recursive_doubling, binomial, by_size };

/// A set of axes of the rank grid, one bit each.
using AxisSet = unsigned;
inline constexpr AxisSet all_axes = ~0U;
inline AxisSet axis_set(int axis) { return 1U << static_cast<unsigned>(axis); }

struct Collective {
  CollectiveOp op = CollectiveOp::barrier;
  AxisSet axes = all_axes;
  double bytes = 0;
  Algorithm algorithm = Algorithm::by_size;
  std::optional<double> measured_time{};  ///< It then takes this long, and loads no link.
};

using Action = std::variant<Compute, Send, Receive, Exchange, Wait, Write, Collective>;

extern const Names<Lane> lane_names;
extern const Names<Store> store_names;
extern const Names<CollectiveOp> collective_op_names;

/// The algorithms of a collective, its default first.
const Names<Algorithm>& algorithms_of(CollectiveOp op);

/// What users write as a task's `op`.
std::string op_name(const Action& action);

/// Moving data about: its flops stand for time, and are not counted as useful.
inline Compute copying(Cost cost) { return {.cost = cost, .counted_flops = 0}; }

}  // namespace overlapsim
