#include "study/explain.hpp"

#include <algorithm>
#include <cmath>

#include "scenario/simulation.hpp"
#include "study/what_ifs.hpp"

namespace overlapsim {
namespace {

/// The critical path keeps every event, so it follows only so many steps.
constexpr int most_path_steps = 100;
constexpr double most_path_tasks = 5e7;
/// It goes so much further to cover one whole cycle.
constexpr double stretch_for_cycle = 4;

/// Overlap is tried for so many stages, of those with at least this share of the critical path.
constexpr std::size_t most_hidden_stages = 6;
constexpr double least_hidden_share = 0.002;

/// Leaves the messages and collectives alone.
void make_all_else_free(Simulation& simulation) {
  simulation.platform.node.fork_join = simulation.platform.node.fork_join_per_doubling = 0;
  simulation.platform.storage.latency = 0;
  simulation.job.noise = {};
  make_launches_free(simulation);
  for_each_action<Compute>(simulation.schedule.graph, [](Compute& loop, Task&) { loop.cost = {}; });
  for_each_action<Write>(simulation.schedule.graph, [](Write& write, Task&) { write.bytes = 0; });
}

void shorten_for_path(Simulation& simulation) {
  Graph& graph = simulation.schedule.graph;
  const std::vector<int> ranks = ranks_by_program(graph);
  double tasks = 0;
  for (std::size_t program = 0; program < ranks.size(); ++program)
    tasks += 1.0 * ranks[program] * std::ssize(graph.programs[program]);
  const double affordable = std::max(1.0, most_path_tasks / std::max(tasks, 1.0));
  const double cycle = cycle_of(graph);
  const double whole_cycles = cycle * std::max(1.0, std::floor(std::min<double>(most_path_steps, affordable) / cycle));
  graph.steps = static_cast<int>(std::min({1.0 * graph.steps, whole_cycles, stretch_for_cycle * affordable}));
}

enum Place { as_written, path, free_network, communication_alone, first_what_if };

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

/// Maeyama et al., Eq. 7 to 9. They take all ranks to be equally busy. Hiding messages cannot beat not paying for them,
/// so the step on a free network is a floor under each.
Json bounds(const Json& on_free_network, const Json& communicating, const Facts& facts) {
  const double floor = on_free_network["time_per_step_s"];
  const double compute = on_free_network["compute_s"].get<double>() / on_free_network["steps"].get<double>();
  const double communication = communicating["time_per_step_s"];
  Json found{{"compute_s", compute},
             {"communication_s", communication},
             {"free_network_s", floor},
             {"without_thread_s", std::max(floor, communication)}};
  // A master that communicates takes nothing from a GPU.
  const bool has_gpus = on_free_network.contains("gpus");
  const double masters_share = has_gpus ? 0 : communication / on_free_network["threads"].get<int>();
  const double with_thread = std::max({floor, compute + masters_share, communication});
  if (!has_gpus) found["with_thread_s"] = with_thread;
  if (!facts.pipeline_ends) return found;
  const auto& [end_stages, items] = *facts.pipeline_ends;
  double ends = 0;
  for (const Json& stage : on_free_network["tasks"]) {
    if (std::find(end_stages.begin(), end_stages.end(), stage["name"].get<std::string>()) != end_stages.end())
      ends += stage["time_per_step_s"].get<double>();
  }
  found["pipeline_s"] = std::max(with_thread, ends / items + communication);
  return found;
}

/// Overlap around one stage's calls can at best make them free, and cannot gain more than overlap around all.
Json overlap_by_stage(Simulation& simulation, const Json& answer, const Runner& runner) {
  const std::vector<std::string>& names = simulation.schedule.graph.stages;
  std::vector<int> stages;
  for (const Json& row : answer["critical_path"]) {
    if (row["kind"] != "communication" || row["share"] < least_hidden_share || stages.size() == most_hidden_stages)
      continue;
    const auto stage = std::ranges::find(names, row["stage"].get<std::string>()) - names.begin();
    const Json& outcome = answer["result"]["tasks"][stage];
    if (outcome["message_bytes"] > 0 || outcome.contains("algorithm")) stages.push_back(static_cast<int>(stage));
  }
  const std::vector<Json> results = runner.run_all(std::ssize(stages), [&](int piece) {
    simulation.free_stage = stages[piece];
    return simulate(simulation, runner.for_times());
  });
  const double step = answer["result"]["time_per_step_s"];
  const double all_hidden = answer["bounds"]["without_thread_s"];
  Json rows = Json::array();
  for (std::size_t piece = 0; piece < stages.size(); ++piece) {
    const double time = std::max(results[piece]["time_per_step_s"].get<double>(), all_hidden);
    rows.push_back({{"stage", names[stages[piece]]}, {"time_per_step_s", time}, {"gain", step / time}});
  }
  std::stable_sort(rows.begin(), rows.end(),
                   [](const Json& one, const Json& other) { return one["gain"] > other["gain"]; });
  return rows;
}

}  // namespace

Json explain(const Scenario& scenario, const Runner& runner) {
  Simulation simulation = prepare(scenario);
  std::vector<WhatIf> variants{{"", [](Simulation& /*same*/) {}},
                               {"", shorten_for_path},
                               {"", [](Simulation& changed) { changed.has_free_network = true; }},
                               {"", make_all_else_free}};
  for (WhatIf& what_if : what_ifs(simulation)) variants.push_back(std::move(what_if));

  const std::vector<Json> results = runner.run_all(std::ssize(variants), [&](int piece) {
    variants[piece].change(simulation);
    return simulate(simulation, {.method = runner.method,
                                 .recording = {.critical_path = piece == path},
                                 .finds_imbalance = piece == as_written});
  });
  Json answer{{"result", results[as_written]},
              {"critical_path", critical_path(results[path])},
              {"path_steps", results[path]["steps"]},
              {"what_if", Json::array()},
              {"bounds", bounds(results[free_network], results[communication_alone], simulation.schedule.facts)}};
  for (std::size_t piece = first_what_if; piece < variants.size(); ++piece) {
    const double time = results[piece]["time_per_step_s"];
    answer["what_if"].push_back({{"change", variants[piece].label},
                                 {"time_per_step_s", time},
                                 {"gain", time > 0 ? results[as_written]["time_per_step_s"].get<double>() / time : 1}});
  }
  answer["overlap"] =
      has_measured_times(simulation.schedule.graph) ? Json::array() : overlap_by_stage(simulation, answer, runner);
  if (answer["path_steps"] < std::min<double>(simulation.schedule.graph.steps, cycle_of(simulation.schedule.graph))) {
    answer["result"]["notes"].push_back(
        fmt::format("The critical path covers the first {} steps alone, which is less than one cycle of the tasks.",
                    answer["path_steps"].get<int>()));
  }
  if (has_measured_times(simulation.schedule.graph))
    answer["result"]["notes"].push_back("Measured transposes take their time whatever the links and latencies.");
  return answer;
}

}  // namespace overlapsim
