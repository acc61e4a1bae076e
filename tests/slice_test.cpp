#include "support.hpp"

namespace overlapsim::testing {
namespace {

const ReplayOptions whole{.method = {.approximation = Method::Approximation::never}};
const ReplayOptions sliced{.method = {.approximation = Method::Approximation::always}};

/// A prime, which leaves no shift.
constexpr int ring_nodes = 24593;

const std::string shift_by_16 = R"({"id": "face", "op": "exchange", "shift": 16, "bytes": "1 MB", "blocking": false},
                                   {"op": "wait", "for": ["face"]}, {"op": "compute", "work": "100 ms"})";
constexpr double work = 0.1;
constexpr double hop = 1e-5;

/// Its switches end at the nodes 10,000 and 20,000, which are past the slice, and have 16 uplinks each.
Scenario long_ring(Settings settings = {}, const std::string& tasks = shift_by_16) {
  settings.insert(settings.begin(), {R"(platform.network={"down": [10000, 3], "up": [16], "link_bandwidth": "1 GB/s"})",
                                     "platform.network.hop_latency=10 us", "platform.network.routing=adaptive",
                                     "job.mapping=linear", "job.threads=1", "schedule.steps=10"});
  return graph(fmt::format("[{}]", ring_nodes), tasks, settings);
}

TEST(Slices, LoadTheLinksOfAllTheNodesThatTheyStandFor) {
  const Json result = run(long_ring(), sliced);
  EXPECT_EQ(result["simulated"]["ranks"], 8192);
  EXPECT_THAT(result["notes"][0].get<std::string>(), HasSubstr("a slice of 8,192 ranks"));
  // Sixteen messages leave each switch, and take four hops.
  EXPECT_THAT(result["time_s"], close_to(10 * (work + megabyte + latency + 4 * hop)));
  const auto uplink =
      std::ranges::find(result["links"], "level 1 uplink", [](const Json& link) { return link["kind"]; });
  ASSERT_NE(uplink, result["links"].end());
  EXPECT_THAT((*uplink)["bytes"], close_to(10 * megabyte * 1e9));
  EXPECT_THAT(result["traffic"]["messages"], close_to(10 * ring_nodes));
  EXPECT_THAT(result["traffic"]["mean_hops"], close_to(2 + 2.0 * 3 * 16 / ring_nodes, 1e-3));
}

TEST(Slices, TakeOverARunThatFindsNoStepsToSkip) {
  // The delay at the uplinks spreads by 16 ranks in a step, so no two steps are alike.
  const Json result = run(long_ring({"schedule.steps=400"}));
  EXPECT_EQ(result["simulated"]["ranks"], 8192);
  EXPECT_THAT(result["time_s"], close_to(400 * (work + megabyte + latency + 4 * hop), 1e-6));
}

TEST(Slices, LeaveAQuickRunExact) {
  EXPECT_EQ(run(long_ring({"schedule.steps=20"}))["approximate"], false);
  const Json repeating = run(long_ring({"schedule.steps=100000", "platform.network.hop_latency=0 s"}));
  EXPECT_EQ(repeating["approximate"], false);
  EXPECT_THAT(repeating["time_s"], close_to(100000 * (work + megabyte + latency)));
}

TEST(Slices, TakeNoCheckpointForWaiting) {
  const Json result = run(long_ring({"platform.storage.node_bandwidth=1 GB/s"},
                                    shift_by_16 + R"(, {"op": "write", "bytes": "1 GB", "every": 10, "phase": 0})"),
                          sliced);
  EXPECT_EQ(result["simulated"]["ranks"], 8192);
  EXPECT_THAT(result["time_s"], close_to(1 + 10 * (work + megabyte + latency + 4 * hop)));
}

TEST(Slices, StandForRanksOfSeveralThreads) {
  const Json result = run(long_ring({"job.threads=4"}), sliced);
  EXPECT_EQ(result["simulated"]["ranks"], 8192);
  EXPECT_THAT(result["time_s"], close_to(10 * (work / 4 + megabyte + latency + 4 * hop)));
}

TEST(Slices, LeaveTheProgressOfAWholeRunTrue) {
  const std::vector<double> shares = in_own_process([] {
    Json heard = Json::array();
    simulate(prepare(long_ring({"schedule.steps=20"})),
             {.finds_imbalance = false, .on_progress = [&](double share) { heard.push_back(share); }});
    return heard;
  });
  // Reports come after equal amounts of work, so they rise about evenly. A step is a twentieth.
  ASSERT_GT(shares.size(), 10);
  for (std::size_t index = 0; index < shares.size(); ++index)
    EXPECT_NEAR(shares[index], 1.0 * index / shares.size(), 0.1) << index;
}

TEST(Slices, StandOnlyForHalosThatTheyGetRight) {
  const std::string back = R"(, {"id": "back", "op": "exchange", "shift": -1, "bytes": "1 MB", "blocking": false},
                                {"op": "wait", "for": ["back"]})";
  const std::vector<Scenario> others{
      long_ring({}, R"({"op": "exchange", "bytes": "1 MB"}, {"op": "compute", "work": "100 ms"})"),
      long_ring({"schedule.tasks.2.work=3 ms"}),
      long_ring({}, shift_by_16 + back),
      long_ring({}, shift_by_16 + R"(, {"op": "compute", "work": "1 ms", "only": [20000]})"),
      long_ring({}, shift_by_16 + R"(, {"op": "bcast", "bytes": "8 B"})"),
      long_ring({"schedule.tasks.2.every=2"}),
      long_ring({"schedule.tasks.0.periodic=false"}),
      long_ring({"platform.network.hop_latency=0.6 ms"}),
      long_ring({"platform.mpi.eager_limit=2 MB"}),
      long_ring({"platform.network.up=[8]"}),
      long_ring({"platform.network.routing=static"}),
      long_ring({"job.mapping=random"}),
      long_ring({R"(job.noise.detours={"every": "1 s", "length": "1 ms"})"})};
  for (std::size_t index = 0; index < others.size(); ++index)
    EXPECT_EQ(run(others[index], sliced)["simulated"]["ranks"], ring_nodes) << index;
}

TEST(Slices, StayWithinTwoPercentOfTheWholeJob) {
  for (unsigned seed = 0; seed < 4; ++seed) {
    Dice dice(seed);
    const int length = dice.pick({25, 27, 31});
    const Scenario scenario = on_plain_machine(
        R"({"kind": "stencil", "cells": [40, 40, 40], "bytes_per_cell": "40 B", "scheme": "nonblocking", "steps": 5})",
        {dice.pick({"platform=lumi", "platform=fat-tree"}), fmt::format("schedule.split=[{},32,37]", length),
         fmt::format(R"(job={{"nodes": {}, "ranks_per_node": 32, "threads": 1}})", length * 37),
         fmt::format("schedule.cell_work={} ns", dice.between(70, 150)),
         fmt::format("job.noise.jitter={}", dice.pick({0.0, 0.05}))});
    const Json part = run(scenario, sliced);
    const Json all = run(scenario, whole);
    EXPECT_LT(part["simulated"]["ranks"], length * 32 * 37 / 3) << seed;
    EXPECT_THAT(part["time_s"], close_to(all["time_s"], 0.02)) << seed;
    EXPECT_THAT(part["traffic"]["bytes"], close_to(all["traffic"]["bytes"])) << seed;
    EXPECT_THAT(part["traffic"]["mean_hops"], close_to(all["traffic"]["mean_hops"], 0.02)) << seed;
  }
}

}  // namespace
}  // namespace overlapsim::testing
