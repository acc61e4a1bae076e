#pragma once

#include <set>
#include <string>

#include "graph/graph.hpp"

namespace overlapsim {

/// What a mean step does on all ranks together, of the things that no division among ranks should change.
struct Workload {
  double compute_seconds = 0;
  double memory_traffic = 0;
  double array_bytes = 0;  ///< That all-to-alls and allgathers pass round, with the blocks that stay on their ranks.
  double written_bytes = 0;
  std::set<std::string> stages;  ///< That run on some rank. A task for one rank is small in the sums, not in the step.
};

Workload workload_of(const Graph& graph, double flop_rate);

/// The busiest rank's compute in a mean step: the seconds on one thread, or of the memory traffic if that is longer.
double busiest_rank_seconds(const Graph& graph, double flop_rate, double memory_bandwidth);

/// Whether both compute something, and as much of everything, but for a little padding.
bool is_same_problem(const Workload& one, const Workload& other);

/// Of all ranks, in all steps.
double count_task_runs(const Graph& graph);

}  // namespace overlapsim
