#include "graph/workload.hpp"

#include <algorithm>
#include <cmath>

#include "graph/groups.hpp"

namespace overlapsim {
namespace {

/// A smaller block of a gather or a scatter is a count or an offset, of which each rank has its own.
constexpr double least_array_block = 64;

/// What one rank brings to the collective of an array that all share.
double array_share(const Collective& collective, const Graph& graph) {
  using enum CollectiveOp;
  if (collective.op == alltoall) return collective.bytes * graph.mean_group_size(collective.grouping);
  const bool has_blocks = collective.op == allgather || collective.op == gather || collective.op == scatter;
  return has_blocks && collective.bytes >= least_array_block ? collective.bytes : 0;
}

}  // namespace

Workload workload_of(const Graph& graph, double flop_rate) {
  const std::vector<int> ranks = ranks_by_program(graph);
  Workload workload;
  for (std::size_t program = 0; program < ranks.size(); ++program) {
    for (const Task& task : graph.programs[program]) {
      const double times = ranks[program] * task.rhythm.share_of_steps();
      if (const auto* loop = task.if_is<Compute>()) {
        workload.compute_seconds += times * loop->cost.seconds_at(flop_rate);
        workload.memory_traffic += times * loop->cost.memory_traffic;
      }
      if (const auto* write = task.if_is<Write>()) workload.written_bytes += times * write->bytes;
      if (const auto* collective = task.if_is<Collective>())
        workload.array_bytes += times * array_share(*collective, graph);
      workload.stages.insert(graph.stages[task.stage]);
    }
  }
  return workload;
}

double busiest_rank_seconds(const Graph& graph, double flop_rate, double memory_bandwidth) {
  const auto seconds_of = [&](const Task& task, int rank) {
    const Cost cost = task.on<Compute>(rank).cost;
    return std::max(cost.seconds_at(flop_rate), cost.memory_traffic / memory_bandwidth) * task.rhythm.share_of_steps();
  };
  std::vector<double> shared(graph.programs.size());
  std::vector<std::vector<const Task*>> varying(graph.programs.size());
  for (std::size_t program = 0; program < shared.size(); ++program) {
    for (const Task& task : graph.programs[program]) {
      if (task.is<Compute>() && task.by_rank.empty()) shared[program] += seconds_of(task, 0);
      if (task.is<Compute>() && !task.by_rank.empty()) varying[program].push_back(&task);
    }
  }
  double most = 0;
  for (int rank = 0; rank < graph.ranks.size(); ++rank) {
    double seconds = shared[graph.program_index(rank)];
    for (const Task* task : varying[graph.program_index(rank)]) seconds += seconds_of(*task, rank);
    most = std::max(most, seconds);
  }
  return most;
}

bool is_same_problem(const Workload& one, const Workload& other) {
  constexpr double padding = 0.01;
  const auto agrees = [&](double Workload::*total) {
    return std::abs(one.*total - other.*total) <= padding * std::max(one.*total, other.*total);
  };
  return one.stages == other.stages && one.compute_seconds + one.memory_traffic > 0 &&
         agrees(&Workload::compute_seconds) && agrees(&Workload::memory_traffic) && agrees(&Workload::array_bytes) &&
         agrees(&Workload::written_bytes);
}

double count_task_runs(const Graph& graph) {
  const std::vector<int> ranks = ranks_by_program(graph);
  double runs = 0;
  for (std::size_t program = 0; program < ranks.size(); ++program) {
    for (const Task& task : graph.programs[program])
      runs += 1.0 * ranks[program] * task.rhythm.runs_within(graph.steps);
  }
  return runs;
}

}  // namespace overlapsim
