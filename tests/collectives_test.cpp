#include <bit>
#include <cmath>

#include "support.hpp"

namespace overlapsim::testing {
namespace {

Scenario collective(const std::string& op, const std::string& algorithm, int ranks, const Settings& settings = {}) {
  return graph(std::to_string(ranks),
               fmt::format(R"({{"id": "c", "op": "{}", "algorithm": "{}", "bytes": "1 MB"}})", op, algorithm),
               settings);
}

Settings torus(const std::string& shape, const Settings& more = {}) {
  return overlaid({"platform.network.topology=torus", "platform.network.shape=" + shape}, more);
}

/// Messages in turn until a binomial tree has reached all its ranks, if none waits for a round that it has no part in.
/// The root first sends to the head of the ranks past the largest power of two below their count.
int tree_depth(int ranks) {
  if (ranks == 1) return 0;
  const int kept = static_cast<int>(std::bit_floor(static_cast<unsigned>(ranks - 1)));
  return 1 + std::max(tree_depth(kept), tree_depth(ranks - kept));
}

TEST(Collectives, TakeTheirRoundsForAnyGroupSize) {
  for (const int p : {1, 2, 3, 7, 8, 12}) {
    const double log_p = std::ceil(std::log2(p));
    double bruck_blocks = 0;
    for (int distance = 0; distance < p; ++distance) bruck_blocks += std::popcount(static_cast<unsigned>(distance));
    const std::vector<std::tuple<const char*, const char*, double, double, double>> cases{
        // Rounds, megabytes in turn, and messages in all.
        {"alltoall", "direct", p > 1 ? 1 : 0, p - 1, p * (p - 1)},
        {"alltoall", "pairwise", p - 1, p - 1, p * (p - 1)},
        {"alltoall", "ring", p - 1, p * (p - 1) / 2.0, p * (p - 1)},
        {"alltoall", "bruck", log_p, bruck_blocks, p * log_p},
        {"allreduce", "recursive-doubling", log_p, log_p, p * log_p},
        {"allreduce", "ring", 2 * (p - 1), 2.0 * (p - 1) / p, 2 * p * (p - 1)},
        {"allgather", "ring", p - 1, p - 1, p * (p - 1)},
        {"bcast", "binomial", log_p, log_p, p - 1}};
    for (const auto& [op, algorithm, rounds, megabytes, messages] : cases) {
      for (const char* model : {"one-action", "messages"}) {
        const Json result = run(collective(op, algorithm, p, {fmt::format("job.collectives={}", model)}));
        const bool is_free_tree = std::string(op) == "bcast" && std::string(model) == "messages";
        const double time =
            is_free_tree ? tree_depth(p) * (latency + megabyte) : rounds * latency + megabytes * megabyte;
        EXPECT_THAT(result["time_s"], close_to(time)) << op << " " << algorithm << " " << p << " " << model;
        EXPECT_EQ(result["traffic"]["messages"], messages) << op << " " << algorithm << " " << p;
        EXPECT_EQ(stage(result, "c")["algorithm"], algorithm);
      }
    }
  }
}

TEST(Collectives, OnToriMatchAokisEquations) {
  EXPECT_THAT(time_of(collective("alltoall", "torus", 16, torus("[4,4]"))),
              close_to(2 * (latency + megabyte * 16 / 2) * 3));
  EXPECT_THAT(time_of(collective("alltoall", "torus", 27, torus("[3,3,3]"))),
              close_to(3 * (latency + megabyte * 27 / 2) * 2));
  EXPECT_THAT(time_of(collective("alltoall", "torus", 27)), close_to(3 * (latency + megabyte * 27 / 2) * 2));
}

TEST(Collectives, TakeTheTimeOfTheBusiestLink) {
  const auto megabytes = [](int ranks, const Settings& settings) {
    return (time_of(collective("alltoall", "direct", ranks, settings)) - latency) / megabyte;
  };
  EXPECT_THAT(megabytes(12, torus("[12]")), close_to(12 * 12 / 8.0));
  EXPECT_THAT(megabytes(12, torus("[30,2]", {"job.shape=[12,1]"})), close_to(12 * 12 / 4.0));
  EXPECT_THAT(megabytes(12, torus("[30,2]", {"job.shape=[12,1]", "platform.network.job_wraps=true"})),
              close_to(12 * 12 / 8.0));
  EXPECT_THAT(
      megabytes(24, {"platform.network.topology=fat-tree", "platform.network.down=[6,4]", "platform.network.up=[2]"}),
      close_to(6 * 18 / 2.0));
  const Settings dragonfly{"platform.network.topology=dragonfly", "platform.network.groups=3",
                           "platform.network.routers=[2]", "platform.network.nodes_per_router=2"};
  // A local link carries its routers' own pairs, what leaves by the far one, and what enters by the near one.
  EXPECT_THAT(megabytes(12, dragonfly), close_to(2 * 2 + 2 * 4 + 4 * 2));
  EXPECT_THAT(megabytes(12, overlaid(dragonfly, {"platform.network.local_bandwidth=9 GB/s"})), close_to(4 * 4));
  // Seven pairs of nodes share a node's link.
  EXPECT_THAT(megabytes(16, {"job.ranks_per_node=2", "platform.network.crowding_loss=0.35"}), close_to(2 * 14 / 0.7));
}

TEST(Collectives, PayTheirLatencyOnceAndAnOverheadForEachMessage) {
  const Settings costs{"platform.mpi.overhead=3 us", R"(platform.mpi.collective_latency={"alltoall": "40 us"})"};
  EXPECT_THAT(time_of(collective("alltoall", "direct", 6, costs)), close_to(40e-6 + 5 * 3e-6 + latency + 5 * megabyte));
  EXPECT_THAT(time_of(collective("allreduce", "recursive-doubling", 4, costs)),
              close_to(2 * (3e-6 + latency + megabyte)));
}

TEST(Collectives, StartWithTheirLastMemberAndOnlyTheirOwn) {
  const Json result = run(graph(
      "[2,2]",
      R"({"op": "compute", "work": "40 ms", "only": [3]}, {"id": "c", "op": "allgather", "axes": [0], "bytes": "1 MB"})"));
  EXPECT_THAT(result["time_s"], close_to(5e-3 + latency + megabyte));
  EXPECT_THAT(stage(result, "c")["time_s"], close_to(5e-3 / 4 + latency + megabyte));
}

TEST(Collectives, NeedACallForEachRound) {
  const Scenario scenario =
      graph("4", R"({"id": "c", "op": "alltoall", "algorithm": "pairwise", "bytes": "1 MB", "blocking": false},
      {"id": "w", "op": "compute", "work": "40 ms", "poll_every": "2 ms"}, {"op": "wait", "for": "c"})");
  // Polls at 2 and 4 ms start two rounds, and the wait starts the third.
  EXPECT_THAT(time_of(scenario), close_to(4e-3 + 2 * (latency + megabyte)));
  EXPECT_THAT(time_of(with_settings(scenario, {"schedule.tasks.w.poll_every=null"})),
              close_to(5e-3 + 3 * (latency + megabyte)));
  EXPECT_THAT(time_of(with_settings(scenario, {"platform.mpi.progress=async"})), close_to(5e-3));
}

TEST(Collectives, AutoChoosesBySize) {
  for (const auto& [bytes, algorithm] : std::vector<std::pair<std::string, std::string>>{
           {"256 B", "bruck"}, {"32 KiB", "direct"}, {"33 KiB", "pairwise"}}) {
    EXPECT_EQ(stage(run(collective("alltoall", "auto", 4, {"schedule.tasks.c.bytes=" + bytes})), "c")["algorithm"],
              algorithm);
  }
}

TEST(Collectives, ADirectAllToAllMatchesItsMessagesSentSingly) {
  for (const Settings& machine :
       {Settings(), torus("[4,4,2]"), torus("[4,4,2]", {"platform.network.wrap=false"}),
        Settings{"platform.network.topology=fat-tree", "platform.network.down=[8,4]", "platform.network.up=[2]"}}) {
    const Scenario singly = graph(
        "32",
        R"({"repeat": 31, "tasks": [{"id": "x", "op": "exchange", "shift": "i + 1", "bytes": "1 MB", "blocking": false}]},
        {"op": "wait", "for": "x"})",
        machine);
    EXPECT_THAT(time_of(collective("alltoall", "direct", 32, machine)), close_to(time_of(singly), 1e-3))
        << joined(machine);
  }
}

}  // namespace
}  // namespace overlapsim::testing
