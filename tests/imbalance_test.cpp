#include "random_scenarios.hpp"

namespace overlapsim::testing {
namespace {

const std::string one_slow_rank = R"({"op": "compute", "work": "32 ms", "only": [0]},)";

TEST(Imbalance, IsTheWaitingThatAFreeNetworkLeaves) {
  const Json result = run(graph("4", one_slow_rank + R"({"op": "allreduce", "algorithm": "ring", "bytes": "4 MB"})"));
  EXPECT_THAT(result["imbalance_s"], close_to(3 * 4e-3 / 4));
  EXPECT_THAT(result["exposed_s"], close_to(3e-3 + 6 * (latency + megabyte)));
}

TEST(Imbalance, LeavesOutLatenessThatTheNetworkCaused) {
  const Json result = run(graph("3", R"({"op": "send", "to": 1, "bytes": "1 MB", "only": [0]},
      {"op": "recv", "from": 0, "only": [1]}, {"op": "barrier"})"));
  EXPECT_GT(result["exposed_s"], megabyte);
  EXPECT_EQ(result["imbalance_s"], 0);
}

TEST(Imbalance, LeavesOutWaitingForAnMpiCall) {
  const Json result =
      run(graph("2", R"({"id": "s", "op": "send", "to": 1, "bytes": "1 MB", "blocking": false, "only": [0]},
      {"op": "recv", "from": 0, "only": [1]}, {"op": "compute", "work": "80 ms"}, {"op": "wait", "for": "s"})"));
  EXPECT_GT(result["exposed_s"], 5e-3);
  EXPECT_EQ(result["imbalance_s"], 0);
}

TEST(Imbalance, CountsWaitingForAnotherRanksWriteButNotForItsOwn) {
  const Json result = run(graph("4", R"({"op": "write", "bytes": "1 GB", "only": [0]}, {"op": "barrier"})",
                                {"platform.storage.bandwidth=1 GB/s"}));
  EXPECT_THAT(result["imbalance_s"], close_to(0.75));
}

TEST(Imbalance, ComesFromAFullerNodeToo) {
  // Two ranks share one node's memory, and the third has its own.
  const Json result = run(graph("3", R"({"op": "compute", "memory_traffic": "1 GB"}, {"op": "barrier"})",
                                {"job.ranks_per_node=2", "platform.node.memory_bandwidth=1 GB/s"}));
  EXPECT_THAT(result["imbalance_s"], close_to(1.0 / 3));
}

TEST(Imbalance, OfJitterIsTheWorstDrawLessTheMean) {
  const Json result = run(graph("9", R"({"op": "compute", "work": "8 s"}, {"op": "barrier"})",
                                {"job.noise.jitter=10%", "schedule.steps=400"}));
  EXPECT_THAT(result["imbalance_s"], close_to(400 * (0.09 - 0.05), 0.03));
}

TEST(Imbalance, AgreesWithAPlatformWhoseNetworkIsNearlyFree) {
  const Settings nearly_free{"platform.network.link_bandwidth=1e20 B/s", "platform.network.injection_bandwidth=null",
                             "platform.network.hop_latency=null",        "platform.network.message_gap=null",
                             "platform.network.queue_latency=null",      R"(platform.mpi={"progress": "async"})"};
  int uneven = 0;
  for (unsigned seed = 5000; seed < 5060; ++seed) {
    const Scenario scenario =
        with_settings(random_scenario(seed, true), {"platform.mpi.progress=async", "platform.mpi.eager_limit=null"});
    if (mentions(json_text(scenario.document), "write") || mentions(json_text(scenario.document), "checkpoint") ||
        !refusal([&] { prepare(scenario); }).empty()) {
      continue;
    }
    const Json result = run(scenario);
    const double left = run(with_settings(scenario, nearly_free))["exposed_s"];
    EXPECT_NEAR(result["imbalance_s"], std::min<double>(left, result["exposed_s"]),
                1e-6 * result["time_s"].get<double>())
        << seed;
    uneven += result["imbalance_s"] > 0 ? 1 : 0;
  }
  EXPECT_GT(uneven, 15);
}

}  // namespace
}  // namespace overlapsim::testing
