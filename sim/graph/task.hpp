#pragma once

#include <vector>

#include "base/grid.hpp"
#include "base/names.hpp"

namespace overlapsim {

enum class Op { compute, send, recv, exchange, wait, write, alltoall, allreduce, allgather, bcast, barrier };

/// Which of a rank's threads run a compute task.
enum class Lane { team, workers, master };

enum class Algorithm { direct, pairwise, ring, torus, bruck, recursive_doubling, binomial, by_size };

/// How an operation holds the thread that starts it.
enum class Mode {
  blocking,  ///< Until it is complete.
  request,   ///< Until it is posted, and there the task ends. A `wait` blocks until it is complete.
  detached   ///< Until it is posted, but the task ends only when it is complete.
};

/// Where a `write` goes.
enum class Store { file_system, memory };

extern const Names<Op> op_names;
extern const Names<Lane> lane_names;
extern const Names<Store> store_names;

/// The algorithms of a collective, its default first.
const Names<Algorithm>& algorithms_of(Op op);

inline bool is_collective(Op op) { return op >= Op::alltoall; }

/// A set of axes of the rank grid, one bit each.
using AxisSet = unsigned;
inline constexpr AxisSet all_axes = ~0U;
inline AxisSet axis_set(int axis) { return 1U << static_cast<unsigned>(axis); }

/// What a piece of computation needs. Work and flops add up.
struct Cost {
  double work = 0;  ///< Seconds on one thread.
  double flops = 0;
  double memory_traffic = 0;

  Cost operator*(double times) const { return {work * times, flops * times, memory_traffic * times}; }
};

/// One thing that a rank does in a step. Peers are symbolic, so one task serves every rank of its program.
struct Task {
  Op op = Op::compute;
  int name = none;                 ///< In Graph::names. It also keys the task's noise.
  int stage = none;                ///< In Graph::stages: the row of the report that it counts toward.
  std::vector<int> after{};        ///< Positions in the same program.
  std::vector<int> after_start{};  ///< These need only have started.
  int thread = 0;  ///< Which thread runs a call or a `master` task: 0 is the master, and `none` needs no thread.
  int every = 1;   ///< It runs in the steps where step % every == phase.
  int phase = 0;

  // compute
  Cost cost{};
  double counted_flops = -1;  ///< What the report counts, unless negative: then `cost.flops`.
  Lane lane = Lane::team;
  int chunks = 0;  ///< Indivisible pieces of the loop; 0 for a loop that divides perfectly.
  bool opens_region = true;
  double poll_every = 0;

  // communication
  double bytes = 0;
  Mode mode = Mode::blocking;
  double lead_time = 0;  ///< Before a send is posted, beside the overhead.
  int peer = none;       ///< On a receive, `none` is any rank.
  int tag = 0;           ///< On a receive, `none` is any tag.
  int axis = 0;
  int shift = 1;
  bool periodic = true;
  AxisSet axes = all_axes;
  Algorithm algorithm = Algorithm::direct;
  double measured_time = -1;  ///< Unless negative, a collective takes this long and loads no link.
  Store store = Store::file_system;
  std::vector<int> waits_for{};

  bool runs_in(int step) const { return every == 1 || step % every == phase; }
  int runs_within(int steps) const { return steps > phase ? ceil_div(steps - phase, every) : 0; }
};

inline Task compute(Cost cost, Lane lane = Lane::team) { return {.op = Op::compute, .cost = cost, .lane = lane}; }

/// Moving data about: its flops stand for time, and are not counted as useful.
inline Task copying(Cost cost) { return {.op = Op::compute, .cost = cost, .counted_flops = 0}; }

inline Task exchange(int axis, int shift, double bytes, bool periodic = true) {
  return {.op = Op::exchange, .bytes = bytes, .axis = axis, .shift = shift, .periodic = periodic};
}

inline Task collective(Op op, AxisSet axes, double bytes, Algorithm algorithm) {
  return {.op = op, .bytes = bytes, .axes = axes, .algorithm = algorithm};
}

}  // namespace overlapsim
