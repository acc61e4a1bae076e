#include "study/explain.hpp"

#include <algorithm>
#include <functional>

#include "scenario/simulation.hpp"

namespace overlapsim {
namespace {

/// The critical path keeps every event, so it follows only so many steps.
constexpr int most_path_steps = 100;
constexpr double most_path_tasks = 5e7;

/// As good as no limit, and still finite.
constexpr double boundless = 1e12;

void scale_bandwidth(Simulation& simulation, double factor) {
  NetworkSpec& network = simulation.platform.network;
  for (double* rate : {&network.link_bandwidth, &network.injection_bandwidth, &network.global_bandwidth})
    *rate *= factor;
  for (double& rate : network.axis_bandwidth) rate *= factor;
  for (double& rate : network.local_bandwidth) rate *= factor;

  simulation.placement.topology = make_topology(network, simulation.placement.allocation.block.extents());
}

void scale_latency(Simulation& simulation, double factor) {
  MpiSpec& mpi = simulation.platform.mpi;
  for (double* time : {&mpi.latency, &mpi.overhead, &mpi.node_latency, &simulation.platform.network.hop_latency})
    *time *= factor;
  for (auto& entry : mpi.collective_latency) entry.second *= factor;
  for (SizeRange& range : mpi.by_size) range.extra_latency *= factor;
}

void double_core_speed(Simulation& simulation) {
  simulation.platform.node.core_speed *= 2;
  for_each_action<Compute>(simulation.schedule.graph, [](Compute& loop, Task&) { loop.cost.work /= 2; });
}

void make_communication_free(Simulation& simulation) {
  scale_bandwidth(simulation, boundless);
  scale_latency(simulation, 0);
  simulation.platform.mpi.node_bandwidth = unlimited;
  simulation.platform.mpi.memory_traffic = 0;
  Graph& graph = simulation.schedule.graph;
  const auto empty = [](auto& action, Task&) { action.bytes = 0; };
  for_each_action<Send>(graph, empty);
  for_each_action<Exchange>(graph, empty);
  for_each_action<Write>(graph, empty);
  for_each_action<Collective>(graph, [](Collective& collective, Task&) {
    collective.bytes = 0;
    if (collective.measured_time) collective.measured_time = 0;
  });
}

void make_compute_free(Simulation& simulation) {
  simulation.platform.node.fork_join = 0;
  simulation.job.noise = {};
  for_each_action<Compute>(simulation.schedule.graph, [](Compute& loop, Task&) { loop.cost = {}; });
}

void shorten_for_path(Simulation& simulation) {
  Graph& graph = simulation.schedule.graph;
  const std::vector<int> ranks = ranks_by_program(graph);
  double tasks = 0;
  int longest_cycle = 1;
  for (std::size_t program = 0; program < ranks.size(); ++program) {
    tasks += 1.0 * ranks[program] * std::ssize(graph.programs[program]);
    for (const Task& task : graph.programs[program]) longest_cycle = std::max(longest_cycle, task.every);
  }
  const int cycles =
      static_cast<int>(std::min<double>(most_path_steps, most_path_tasks / std::max(tasks, 1.0))) / longest_cycle;
  graph.steps = std::min(graph.steps, std::max(1, cycles) * longest_cycle);
}

struct Variant {
  const char* label;
  std::function<void(Simulation&)> change;
};

enum Place { as_written, path, compute_alone, communication_alone, first_what_if };

Json critical_path(const Json& result) {
  Json rows = Json::array();
  for (const Json& stage : result["tasks"]) {
    const double time = stage.value("critical_s", 0.0);
    if (time <= 0) continue;
    rows.push_back({{"stage", stage["name"]},
                    {"kind", stage["kind"]},
                    {"time_per_step_s", time / result["steps"].get<double>()},
                    {"share", time / result["time_s"].get<double>()}});
  }
  std::stable_sort(rows.begin(), rows.end(),
                   [](const Json& one, const Json& other) { return one["share"] > other["share"]; });
  return rows;
}

/// Maeyama et al., Eq. 7 to 9.
Json bounds(const Json& computing, const Json& communicating, const Facts& facts) {
  const double compute = computing["compute_s"].get<double>() / computing["steps"].get<double>();
  const double communication = communicating["time_per_step_s"];
  const int threads = computing["threads"];
  Json found{{"compute_s", compute},
             {"communication_s", communication},
             {"without_thread_s", std::max(compute, communication)},
             {"with_thread_s", std::max(compute + communication / threads, communication)}};
  if (!facts.pipeline_ends) return found;
  const auto& [end_stages, items] = *facts.pipeline_ends;
  double ends = 0;
  for (const Json& stage : computing["tasks"]) {
    const std::string name = stage["name"];
    if (std::find(end_stages.begin(), end_stages.end(), name) != end_stages.end())
      ends += stage["time_per_step_s"].get<double>();
  }
  found["pipeline_s"] = std::max(compute + communication / threads, ends / items + communication);
  return found;
}

}  // namespace

Json explain(const Scenario& scenario, const Runner& runner) {
  Simulation simulation = prepare(scenario);
  std::vector<Variant> variants{{"", [](Simulation& /*same*/) {}},
                                {"", shorten_for_path},
                                {"", make_communication_free},
                                {"", make_compute_free},
                                {"links twice as fast", [](Simulation& changed) { scale_bandwidth(changed, 2); }},
                                {"half the latencies", [](Simulation& changed) { scale_latency(changed, 0.5); }},
                                {"cores twice as fast", double_core_speed}};
  bool uses_memory = simulation.platform.mpi.memory_traffic > 0;
  bool has_measured_times = false;
  const Graph& graph = simulation.schedule.graph;
  for_each_action<Compute>(
      graph, [&](const Compute& loop, const Task&) { uses_memory = uses_memory || loop.cost.memory_traffic > 0; });
  for_each_action<Collective>(graph, [&](const Collective& collective, const Task&) {
    has_measured_times = has_measured_times || collective.measured_time;
  });
  if (uses_memory)
    variants.push_back(
        {"memory twice as fast", [](Simulation& changed) { changed.platform.node.memory_bandwidth *= 2; }});
  if (simulation.job.noise.varies_by_rank())
    variants.push_back({"no noise", [](Simulation& changed) { changed.job.noise = {}; }});

  const std::vector<Json> results = runner.run_all(std::ssize(variants), [&](int piece) {
    variants[piece].change(simulation);
    return simulate(simulation, {.method = runner.method, .recording = {.critical_path = piece == path}});
  });
  Json answer{{"result", results[as_written]},
              {"critical_path", critical_path(results[path])},
              {"path_steps", results[path]["steps"]},
              {"what_if", Json::array()},
              {"bounds", bounds(results[compute_alone], results[communication_alone], simulation.schedule.facts)}};
  for (std::size_t piece = first_what_if; piece < variants.size(); ++piece) {
    const double time = results[piece]["time_per_step_s"];
    answer["what_if"].push_back({{"change", variants[piece].label},
                                 {"time_per_step_s", time},
                                 {"gain", time > 0 ? results[as_written]["time_per_step_s"].get<double>() / time : 1}});
  }
  if (has_measured_times)
    answer["result"]["notes"].push_back("Measured transposes take their time whatever the links and latencies.");
  return answer;
}

}  // namespace overlapsim
