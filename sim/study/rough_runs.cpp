#include "study/rough_runs.hpp"

#include <algorithm>

#include "graph/workload.hpp"

namespace overlapsim {
namespace {

/// About so many run before the rest are skipped or extrapolated.
constexpr int costed_steps = 20;

/// Returns whether there were any. On an axis of two, no rank has a neighbour on both sides, so its walls stay.
bool open_walls(Graph& graph) {
  bool had_walls = false;
  for (Program& program : graph.programs) {
    for (Task& task : program) {
      auto* exchange = task.if_is<Exchange>();
      if (exchange == nullptr || graph.ranks.extent(exchange->axis) <= 2 * std::abs(exchange->shift)) continue;
      had_walls = !std::exchange(exchange->periodic, true) || had_walls;
    }
  }
  return had_walls;
}

}  // namespace

double cost_of(const Simulation& simulation, const Method& method) {
  const Graph& graph = simulation.schedule.graph;
  return count_task_runs(graph) * simulated_share(simulation.setup(), method) *
         std::min(1.0, 1.0 * costed_steps / graph.steps);
}

RoughRun::RoughRun(Simulation simulation, Method method) : simulation_(std::move(simulation)), method_(method) {
  method_.approximation = Method::Approximation::always;
  Graph& graph = simulation_.schedule.graph;
  for (Program& program : graph.programs) program.resize(program.size() / simulation_.schedule.leeway.equal_parts);
  cost_ = cost_of(simulation_, method_);
  std::vector<Program> walled = graph.programs;
  if (!open_walls(graph)) return;
  // Only if the routes round the ends are like the others do more ranks fold. Otherwise they would mislead.
  const double open_cost = cost_of(simulation_, method_);
  if (open_cost >= cost_) graph.programs = std::move(walled);
  cost_ = std::min(cost_, open_cost);
}

Json RoughRun::simulate() const {
  Json result = overlapsim::simulate(simulation_, {.method = method_, .finds_imbalance = false});
  result["time_per_step_s"] = result["time_per_step_s"].get<double>() * simulation_.schedule.leeway.equal_parts;
  return result;
}

}  // namespace overlapsim
