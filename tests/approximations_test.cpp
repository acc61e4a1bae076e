#include "support.hpp"

namespace overlapsim::testing {
namespace {

const ReplayOptions exactly{.method = {.approximation = Method::Approximation::never}};
const ReplayOptions roughly{.method = {.approximation = Method::Approximation::always}};

/// Thousands of noisy flows that share links: what slack in the rates is for.
Scenario tangled_scenario(unsigned seed) {
  Dice dice(seed);
  const std::string scheme = dice.pick({"blocking", "nonblocking", "nonblocking", "comm-thread"});
  const char* network = dice.pick({R"({"shape": [12, 12, 12]})", R"({"down": [12, 12, 12], "up": [6, 6]})",
                                   R"({"groups": 16, "routers": [4, 8], "nodes_per_router": 4, "global_links": 4})"});
  return on_plain_machine(R"({"kind": "stencil", "cells": [40, 40, 40], "bytes_per_cell": "64 B", "steps": 4})",
                          {"schedule.scheme=" + scheme, fmt::format("schedule.cell_work={} ns", dice.between(2, 100)),
                           fmt::format("platform.network={}", network), "platform.network.link_bandwidth=1 GB/s",
                           fmt::format("job.nodes={}", scheme == "nonblocking" ? 384 : 1728),
                           fmt::format("platform.network.crowding_loss={}", dice.pick({0.0, 0.3})),
                           fmt::format("job.mapping={}", dice.pick({"random", "random", "linear"})),
                           fmt::format("platform.mpi.progress={}", dice.pick({"on-call", "async"})),
                           fmt::format("job.noise.jitter={}", dice.pick({0.02, 0.1, 0.3}))});
}

TEST(Approximations, SlackInTheRatesStaysWithinTwoPercent) {
  int approximated = 0;
  for (unsigned seed = 0; seed < 12; ++seed) {
    const Json exact = run(tangled_scenario(seed), exactly);
    const Json quick = run(tangled_scenario(seed), roughly);
    EXPECT_THAT(quick["time_s"], close_to(exact["time_s"], 0.02)) << seed;
    EXPECT_EQ(exact["approximate"], false);
    approximated += quick["approximate"] == true && quick["time_s"] != exact["time_s"] ? 1 : 0;
  }
  EXPECT_GT(approximated, 5);
}

void expect_parts_to_add_up(const Json& result) {
  double parts = 0;
  for (const char* key : {"compute_s", "exposed_s", "communication_thread_s", "idle_s"})
    parts += result[key].get<double>();
  EXPECT_THAT(parts, close_to(result["time_s"]));
}

TEST(Approximations, AMillionNoisyStepsTakeTheMeanOfTheLatestRank) {
  // The latest of 16 ranks is late by 16/17 of the jitter, and the mean one by half of it.
  const Json result =
      run(graph("16", R"({"op": "compute", "work": "8 ms"}, {"op": "barrier", "algorithm": "dissemination"})",
                {"schedule.steps=1000000", "job.noise.jitter=0.1", "job.collectives=in-step"}),
          roughly);
  EXPECT_THAT(result["time_s"], close_to(1e6 * (1e-3 * (1 + 0.1 * 16 / 17) + 4 * latency), 0.005));
  EXPECT_THAT(result["compute_s"], close_to(1e6 * 1.05e-3, 0.005));
  EXPECT_THAT(result["imbalance_s"], close_to(1e6 * 1e-4 * (16 / 17.0 - 0.5), 0.1));
  EXPECT_THAT(result["traffic"]["messages"], close_to(1e6 * 16 * 4));
  expect_parts_to_add_up(result);
  EXPECT_LT(result["simulated"]["steps"], 10'000);
  EXPECT_THAT(result["notes"][0].get<std::string>(), ::testing::HasSubstr("steps holds for the rest"));
}

TEST(Approximations, ExtrapolateWholeCyclesOfSteps) {
  const Json result =
      run(graph("4", R"({"op": "compute", "work": "8 ms"}, {"op": "exchange", "bytes": "1 MB", "every": 3})",
                {"schedule.steps=30000", "job.noise.jitter=0.001"}),
          roughly);
  EXPECT_THAT(result["time_s"], close_to(30'000 * 1e-3 + 10'000 * (latency + megabyte), 0.001));
  EXPECT_THAT(result["traffic"]["bytes"], close_to(4 * 10'000 * 1e6));
  EXPECT_THAT(result["links"][0]["bytes"], close_to(10'000 * 1e6));
  EXPECT_LT(result["simulated"]["steps"], 1000);
}

TEST(Approximations, RanksWithoutTasksAreIdleInExtrapolatedSteps) {
  const char* tasks = R"({"op": "compute", "work": "8 ms", "only": [0, 1]},
                         {"op": "barrier", "group": "0", "only": [0, 1]})";
  const Json result = run(graph("4", tasks, {"schedule.steps=10000", "job.noise.jitter=0.01"}), roughly);
  EXPECT_LT(result["simulated"]["steps"], 5000);
  EXPECT_THAT(result["idle_s"], close_to(result["time_s"].get<double>() / 2, 1e-4));
}

TEST(Approximations, RanksThatNeverMeetAreNotTakenToWait) {
  const Json result = run(graph("16", R"({"op": "compute", "work": "8 ms"}, {"op": "write", "bytes": "1 kB"})",
                                {"schedule.steps=2000", "platform.storage.bandwidth=1 GB/s", "job.noise.jitter=0.001",
                                 "job.noise.node_spread=0.02"}),
                          roughly);
  EXPECT_LT(result["exposed_s"], 2000 * 16 * 1e-6);
}

TEST(Approximations, ExtrapolateNoStepsBeforeRareDetoursAreSeen) {
  // One step in 500 is struck, and that adds a tenth to the run.
  const Scenario scenario =
      graph("2", R"({"op": "compute", "work": "1 ms"}, {"op": "barrier"})",
            {"schedule.steps=20000", "job.threads=1", R"(job.noise.detours={"every": "1 s", "length": "50 ms"})"});
  const double exact = run(scenario, exactly)["time_s"];
  EXPECT_GT(exact, 21);
  EXPECT_THAT(run(scenario, roughly)["time_s"], close_to(exact, 0.02));
}

TEST(Approximations, ExtrapolateNoStepsOfRanksThatGoAtDifferentPaces) {
  const Json result =
      run(graph("2", R"({"op": "compute", "work": "8 ms"}, {"op": "compute", "work": "1 ms", "only": [1]})",
                {"schedule.steps=1000", "job.noise.jitter=0.001"}),
          roughly);
  EXPECT_EQ(result["approximate"], false);
  EXPECT_THAT(result["idle_s"], close_to(1000 * 0.125e-3 / 2, 0.01));
}

TEST(Approximations, TakeAnExchangeAmongNeighboursForNoMeetingOfAll) {
  const auto steps_run = [](const std::string& collective) {
    return run(graph("2", R"({"op": "compute", "work": "8 ms"}, )" + collective,
                     {"schedule.steps=1000", "job.noise.jitter=0.001"}),
               roughly)["simulated"]["steps"];
  };
  EXPECT_LT(steps_run(R"({"op": "barrier"})"), 300);
  EXPECT_GE(steps_run(R"({"op": "neighbours", "edges": [[0, 1, 1000], [1, 0, 1000]]})"), 300);
}

/// How far changes of up to 0.2% in the links' bandwidth move the exact run.
double spread_by_bandwidth(const Scenario& scenario) {
  std::vector<double> times;
  for (const char* bandwidth : {"998", "999", "1000", "1001", "1002"})
    times.push_back(run(with_settings(scenario, {fmt::format("platform.network.link_bandwidth={} MB/s", bandwidth)}),
                        exactly)["time_s"]);
  return std::ranges::max(times) / std::ranges::min(times) - 1;
}

TEST(Approximations, ManyStepsStayWithinTwoPercentOrTheirOwnSpread) {
  int extrapolated = 0;
  for (unsigned seed = 0; seed < 12; ++seed) {
    Dice dice(seed);
    const Scenario scenario = on_plain_machine(
        R"({"kind": "stencil", "cells": [40, 40, 40], "bytes_per_cell": "64 B", "steps": 1000})",
        {fmt::format("schedule.scheme={}", dice.pick({"blocking", "nonblocking"})),
         fmt::format("schedule.cell_work={} ns", dice.between(2, 100)), fmt::format("job.nodes={}", dice.pick({8, 15})),
         "job.ranks_per_node=4", fmt::format("job.noise.jitter={}", dice.pick({0.02, 0.1}))});
    const Json quick = run(scenario, roughly);
    const double error = std::abs(quick["time_s"].get<double>() / run(scenario, exactly)["time_s"].get<double>() - 1);
    EXPECT_TRUE(error <= 0.02 || error <= spread_by_bandwidth(scenario)) << seed << " is off by " << error;
    expect_parts_to_add_up(quick);
    extrapolated += quick["simulated"]["steps"] < 1000 ? 1 : 0;
  }
  EXPECT_GT(extrapolated, 3);
}

Scenario noisy_ring(const std::string& noise) {
  return graph(
      "[32,32,16]",
      R"({"op": "compute", "work": "8 ms"}, {"op": "exchange", "bytes": "1 MB"}, {"op": "barrier", "algorithm": "recursive-doubling"})",
      {"platform.network.topology=torus", "platform.network.shape=[32,32,16]", "job.mapping=linear",
       "job.collectives=in-step", "job.noise=" + noise});
}

TEST(Approximations, ASampleOfNoisyRanksStandsForAll) {
  // Some rank of so many is all but as late as can be.
  const Json result = run(noisy_ring(R"({"jitter": 0.1})"), roughly);
  EXPECT_THAT(result["time_s"], close_to(1.1e-3 + megabyte + (1 + 14) * latency, 0.001));
  EXPECT_THAT(result["compute_s"], close_to(1.05e-3, 0.005));
  EXPECT_EQ(result["traffic"]["messages"], 16384 * (1 + 14));
  EXPECT_EQ(result["simulated"]["ranks"], 16 * 16 * 16);
  EXPECT_THAT(result["notes"][0].get<std::string>(), ::testing::HasSubstr("noise of 4,096 ranks"));
}

TEST(Approximations, SampleNoRanksWithDetoursOrMuchJitterOrInAQuickRun) {
  EXPECT_EQ(run(noisy_ring(R"({"detours": {"every": "10 s", "length": "1 ms"}})"), roughly)["simulated"]["ranks"],
            16384);
  EXPECT_EQ(run(noisy_ring(R"({"jitter": 0.3})"), roughly)["simulated"]["ranks"], 16384);
  EXPECT_EQ(run(noisy_ring(R"({"jitter": 0.1})"))["approximate"], false);
}

constexpr int crowded_ranks = 8192;

/// The two ranks of a node share its link. The empty tasks make the run slow enough for a sample.
Scenario crowded_ring(Settings settings = {}, const std::string& further_task = R"({"op": "compute", "work": "0 s"})") {
  settings.insert(settings.begin(), {"platform.network.nodes=8192", "job.ranks_per_node=2", "job.threads=1",
                                     "job.mapping=linear", "job.noise.jitter=1e-4", "schedule.steps=2"});
  return graph(fmt::format("[{}]", crowded_ranks),
               R"({"op": "compute", "work": "1 ms"}, {"op": "exchange", "shift": 2, "bytes": "1 MB"},
                  {"repeat": 190, "tasks": [{"op": "compute", "work": "0 s"}]}, )" +
                   further_task,
               settings);
}

TEST(Approximations, SampleNoRanksThatWaitForCrowdedLinksUnlessAskedTo) {
  const Json result = run(crowded_ring());
  EXPECT_EQ(result["simulated"]["ranks"], crowded_ranks);
  EXPECT_EQ(result["approximate"], false);
  EXPECT_THAT(result["time_s"], close_to(2 * (1e-3 + latency + 2 * megabyte), 1e-4));
  const Json forced = run(crowded_ring(), roughly);
  EXPECT_LT(forced["simulated"]["ranks"], crowded_ranks);
  EXPECT_THAT(forced["notes"].dump(), HasSubstr("crowded links"));
  EXPECT_EQ(run(crowded_ring({}, R"({"op": "barrier", "every": 2})"))["simulated"]["ranks"], crowded_ranks);
}

TEST(Approximations, SampleRanksThatWaitLittleOrShareNoLinkOrMeetAfterEachHalo) {
  for (const Scenario& scenario : {crowded_ring({"schedule.tasks.0.work=12 ms"}),
                                   crowded_ring({"job.ranks_per_node=1"}), crowded_ring({}, R"({"op": "barrier"})")}) {
    const Json result = run(scenario);
    EXPECT_LT(result["simulated"]["ranks"], crowded_ranks);
    EXPECT_THAT(result["notes"].dump(), ::testing::Not(HasSubstr("crowded links")));
  }
}

}  // namespace
}  // namespace overlapsim::testing
