#include "random_scenarios.hpp"
#include "scenario/emit.hpp"
#include "scenario/simulation.hpp"

namespace overlapsim::testing {
namespace {

/// Calls `check` on each random scenario that is possible, which most must be.
void for_scenarios(unsigned first, unsigned count, bool is_noisy,
                   const std::function<void(unsigned, const Scenario&)>& check) {
  unsigned possible = 0;
  for (unsigned seed = first; seed < first + count; ++seed) {
    const Scenario scenario = random_scenario(seed, is_noisy);
    if (!refusal([&] { prepare(scenario); }).empty()) continue;
    SCOPED_TRACE(fmt::format("seed {}: {}", seed, json_text(scenario.document)));
    ++possible;
    check(seed, scenario);
  }
  EXPECT_GT(possible, count * 2 / 3);
}

void expect_same_times(const Json& one, const Json& other, double factor = 1) {
  const double tolerance = 1e-6 * other["time_s"].get<double>();
  for (const char* key : {"time_s", "compute_s", "exposed_s", "communication_thread_s", "idle_s", "hidden_s",
                          "communication_s", "waiting_for_call_s", "imbalance_s"}) {
    ASSERT_TRUE(one.contains(key) && other.contains(key)) << key;
    ASSERT_NEAR(factor * one[key].get<double>(), other[key].get<double>(), tolerance) << key;
  }
  for (const Json& row : one["tasks"]) {
    ASSERT_NEAR(factor * row["time_s"].get<double>(), stage(other, row["name"])["time_s"].get<double>(), tolerance)
        << row["name"];
  }
  for (const char* key : {"messages", "bytes", "mean_hops"})
    EXPECT_THAT(one["traffic"][key], close_to(other["traffic"][key])) << key;
  ASSERT_EQ(one["links"].size(), other["links"].size());
  if (!one["links"].empty()) {
    EXPECT_THAT(one["links"][0]["use"], close_to(other["links"][0]["use"], 1e-6));
    EXPECT_THAT(one["links"][0]["bytes"], close_to(other["links"][0]["bytes"]));
  }
}

/// How far the last digits of a link's bandwidth and of the latency move the plain run, as a share of its time.
double spread_by_rounding(const Scenario& scenario) {
  const Platform platform = prepare(scenario).platform;
  const auto time_with = [&](double nudge) {
    const Settings nudged{
        fmt::format("platform.network.link_bandwidth={} B/s", platform.network.link_bandwidth * (1 + nudge)),
        fmt::format("platform.mpi.latency={} s", platform.mpi.latency * (1 + 1000 * nudge))};
    return run(with_settings(scenario, nudged), {.method = {.shortcuts = false}})["time_s"].get<double>();
  };
  const double plain = time_with(0);
  double spread = 0;
  for (const double nudge : {-4e-14, -3e-14, -2e-14, -1e-14, 1e-14, 2e-14, 3e-14, 4e-14})
    spread = std::max(spread, std::abs(time_with(nudge) / plain - 1));
  return spread;
}

/// Two ways to run a scenario may differ only if it is chaotic, and then by about as much as rounding moves it.
void expect_agreement(const Scenario& scenario, const Json& one, const Json& other, double factor = 1) {
  const double difference = std::abs(factor * one["time_s"].get<double>() / other["time_s"].get<double>() - 1);
  const double spread = difference > 1e-8 ? spread_by_rounding(scenario) : 0;
  if (spread <= 1e-8) return expect_same_times(one, other, factor);
  EXPECT_LE(difference, std::min(0.01, 3 * spread));
}

TEST(Properties, PartsAddUpAndNoTimeIsBelowComputeOrTheBusiestLink) {
  for (const bool is_noisy : {false, true}) {
    for_scenarios(1000, 60, is_noisy, [](unsigned /*seed*/, const Scenario& scenario) {
      const Json result = run(scenario, {.recording = {.critical_path = true}});
      double parts = 0;
      for (const char* key : {"compute_s", "exposed_s", "communication_thread_s", "idle_s"}) {
        parts += result[key].get<double>();
        EXPECT_GE(result[key].get<double>(), -1e-12) << key;
      }
      EXPECT_THAT(parts, close_to(result["time_s"]));
      double path = 0;
      for (const Json& row : result["tasks"]) path += row.value("critical_s", 0.0);
      EXPECT_THAT(path, close_to(result["time_s"]));
      for (const Json& link : result["links"]) EXPECT_LE(link["use"].get<double>(), 1 + 1e-6);

      const Simulation simulation = prepare(scenario);
      const Graph& graph = simulation.schedule.graph;
      for (const Program& program : graph.programs) {
        double seconds = 0;
        for (const Task& task : program) {
          if (!task.is<Compute>()) continue;
          const Cost& cost = task.as<Compute>().cost;
          seconds += task.rhythm.runs_within(graph.steps) *
                     (cost.work + cost.flops / graph.efficiency / simulation.platform.node.core_speed);
        }
        EXPECT_GE(result["time_s"].get<double>() * (1 + 1e-9), seconds / simulation.job.threads);
      }
    });
  }
}

TEST(Properties, ScalingEveryCostScalesTheResult) {
  for (const bool is_noisy : {false, true}) {
    for_scenarios(2000, 50, is_noisy, [&](unsigned seed, const Scenario& scenario) {
      const Settings in_step{"job.collectives=in-step"};
      expect_agreement(with_settings(scenario, in_step), run(with_settings(scenario, in_step)),
                       run(with_settings(random_scenario(seed, is_noisy, 3), in_step)), 3);
      // Long chains of single messages are chaotic, and would magnify the rounding of any factor but a power of two.
      expect_same_times(run(scenario), run(random_scenario(seed, is_noisy, 4)), 4);
    });
  }
}

TEST(Properties, ShortcutsChangeNoReportedTime) {
  int folded = 0;
  int skipped = 0;
  for_scenarios(3000, 300, false, [&](unsigned /*seed*/, const Scenario& scenario) {
    const Json quick = run(scenario);
    const Json full = run(scenario, {.method = {.shortcuts = false}});
    expect_agreement(scenario, quick, full);
    EXPECT_EQ(full["simulated"], Json({{"ranks", full["ranks"]}, {"steps", full["steps"]}}));
    folded += quick["simulated"]["ranks"] < quick["ranks"] ? 1 : 0;
    skipped += quick["simulated"]["steps"] < quick["steps"] ? 1 : 0;
  });
  EXPECT_GT(folded, 100);
  EXPECT_GT(skipped, 50);
}

TEST(Properties, FoldingRowsChangesNoReportedTime) {
  int folded = 0;
  for (unsigned seed = 0; seed < 150; ++seed) {
    const Scenario scenario = random_rows(seed);
    if (!refusal([&] { prepare(scenario); }).empty()) continue;
    SCOPED_TRACE(fmt::format("seed {}: {}", seed, json_text(scenario.document)));
    const Json quick = run(scenario);
    const Json full = run(scenario, {.method = {.shortcuts = false}});
    expect_agreement(scenario, quick, full);
    EXPECT_EQ(quick["approximate"], false);
    // No shift of the nodes is allowed where their speeds differ.
    folded +=
        scenario.document["job"]["noise"]["node_spread"] > 0 && quick["simulated"]["ranks"] < quick["ranks"] ? 1 : 0;
  }
  EXPECT_GT(folded, 10);
}

TEST(Shortcuts, OneRankStandsForItsRowOnAnyCountOfNodes) {
  const Scenario scenario{
      parse_json(R"({"platform": "lumi", "job": {"ranks_per_node": 128}, "schedule": {"kind": "stencil", "cells": 32,
          "split": [64, 5, 7], "bytes_per_cell": "40 B", "cell_work": "20 ns"}})",
                 "rows"),
      "rows"};
  EXPECT_EQ(run(scenario)["simulated"]["ranks"], 5 * 7);
  for (const auto& [work, ranks] : {std::pair("(1 + y) * 1 ms", 3), std::pair("(1 + x) * 1 ms", 12)}) {
    const std::string loop = fmt::format(R"({{"op": "compute", "work": "{}"}})", work);
    EXPECT_EQ(run(graph("[4, 3]", loop, {"job.ranks_per_node=4", "job.noise.node_spread=0.1"}))["simulated"]["ranks"],
              ranks)
        << work;
  }
  EXPECT_EQ(run(with_settings(scenario, {"job.noise.jitter=0.02"}))["simulated"]["ranks"], 64 * 5 * 7);
}

Scenario emitted(const Scenario& scenario) {
  return {parse_json(scenario_text(emit_scenario(scenario), {}), "emitted"), "emitted"};
}

TEST(Properties, EveryGeneratorSurvivesEmit) {
  for (const bool is_noisy : {false, true}) {
    for_scenarios(4000, 50, is_noisy, [](unsigned /*seed*/, const Scenario& scenario) {
      expect_same_times(run(scenario), run(emitted(scenario)));
    });
  }
}

TEST(Shortcuts, SkipNoStepThatALeadingRankHasRun) {
  const std::string pipeline =
      R"({"repeat": 7, "tasks": [{"op": "recv", "from": "i", "only": ["i + 1"]}]}, {"op": "compute", "work": "8 ms"},
      {"repeat": 7, "tasks": [{"op": "send", "to": "i + 1", "bytes": "1 kB", "only": ["i"]}]})";
  for (int steps = 4; steps < 30; ++steps) {
    EXPECT_THAT(
        time_of(graph("8", pipeline, {"platform.mpi.eager_limit=1 kB", fmt::format("schedule.steps={}", steps)})),
        close_to((steps + 7) * 1e-3 + 7 * (latency + 1e-6)))
        << steps;
  }
}

TEST(Shortcuts, SkipTheStepsBetweenRareTasks) {
  const Json result = run(graph("4", R"({"op": "compute", "work": "8 ms"}, {"op": "exchange", "bytes": "1 MB"},
      {"op": "compute", "work": "80 s", "every": 100000000, "phase": 777, "only": [1]})"));
  EXPECT_THAT(result["time_s"], close_to(1e8 * (1e-3 + latency + megabyte) + 10));
  EXPECT_LT(result["simulated"]["steps"], 40);
}

TEST(Shortcuts, SkipNoStepWhileARareMessageIsOnItsWay) {
  // The message takes 50 of the 99 steps before it is needed, so it delays nothing.
  const Scenario scenario = graph("2", R"({"op": "send", "to": 1, "bytes": "50 MB", "every": 100, "only": [0]},
      {"op": "recv", "from": 0, "every": 100, "phase": 99, "only": [1]}, {"op": "compute", "work": "8 ms"})",
                                  {"platform.mpi.eager_limit=1 GB"});
  EXPECT_THAT(time_of(scenario), close_to(0.1));
}

TEST(Properties, SkippingBetweenRareTasksChangesNoReportedTime) {
  int skipped = 0;
  for_scenarios(6000, 60, false, [&](unsigned seed, const Scenario& written) {
    Dice dice(seed);
    Scenario scenario = emitted(with_settings(written, {"schedule.steps=90"}));
    Json& tasks = scenario.document["schedule"]["tasks"];
    for (Json rare : {Json{{"op", "compute"}, {"work", "3 ms"}, {"only", {dice.between(0, 3)}}},
                      Json{{"op", "exchange"}, {"bytes", dice.pick({"8 B", "1 MB"})}}}) {
      const int every = dice.between(40, 90);
      rare.update({{"every", every}, {"phase", dice.between(0, every - 1)}});
      tasks.push_back(rare);
    }
    if (tasks.size() > 60) return;  // They take long without shortcuts.
    SCOPED_TRACE("with rare tasks: " + json_text(scenario.document));
    const Json quick = run(scenario);
    expect_agreement(scenario, quick, run(scenario, {.method = {.shortcuts = false}}));
    skipped += quick["simulated"]["steps"] < quick["steps"] ? 1 : 0;
  });
  EXPECT_GT(skipped, 10);
}

TEST(Shortcuts, FoldAMillionRanksAndKeepOneThatDiffers) {
  const Settings machine{"platform.network.topology=torus", "platform.network.shape=[128,128,64]",
                         "schedule.steps=1000000"};
  const std::string halo = R"({"op": "compute", "work": "8 ms"}, {"op": "exchange", "axis": 2, "bytes": "1 MB"})";
  const Json result = run(graph("[128,128,64]", halo, machine));
  EXPECT_THAT(result["time_s"], close_to(1e6 * (1e-3 + latency + megabyte)));
  EXPECT_EQ(result["simulated"]["ranks"], 1);
  EXPECT_LT(result["simulated"]["steps"], 10);
  const Json uneven =
      run(graph("[4,4,4]", R"({"op": "compute", "work": "40 ms", "only": [37]},)" + halo, {"schedule.steps=1"}));
  EXPECT_THAT(uneven["time_s"], close_to(6e-3 + latency + megabyte));
  EXPECT_EQ(uneven["simulated"]["ranks"], 64);
}

}  // namespace
}  // namespace overlapsim::testing
