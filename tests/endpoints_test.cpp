// What limits a message at its two ends: the rank, the node's ports, and the MPI library's progress.

#include "support.hpp"

namespace overlapsim::testing {
namespace {

/// A gather or a scatter in which the root talks to every other rank.
Scenario star(const char* op, int ranks, const char* bytes, const Settings& settings) {
  return graph(std::to_string(ranks), fmt::format(R"({{"op": "{}", "algorithm": "linear", "bytes": "{}"}})", op, bytes),
               settings);
}

TEST(Endpoints, ARanksBandwidthIsSharedByItsMessagesEachWay) {
  const Settings slow_rank{"platform.network.nics=4", "platform.mpi.rank_bandwidth=2 GB/s"};
  for (const char* op : {"gather", "scatter"}) {
    const Json result = run(star(op, 7, "1 MB", slow_rank));
    EXPECT_THAT(result["time_s"], close_to(latency + 6 * megabyte / 2)) << op;
    EXPECT_THAT(result["links"][0]["name"].get<std::string>(), HasSubstr("rank 0"));
  }
}

TEST(Endpoints, ARanksLimitsSpareMessagesWithinItsNodeAtEitherPace) {
  for (const char* model : {"job.collectives=in-step", "job.collectives=messages"}) {
    for (const char* limit : {"platform.mpi.rank_bandwidth=0.1 GB/s", "platform.mpi.alltoall_bandwidth=0.1 GB/s"}) {
      const auto time_with = [&](const char* algorithm) {
        return time_of(graph("8", fmt::format(R"({{"op": "alltoall", "algorithm": "{}", "bytes": "1 MB"}})", algorithm),
                             {"job.ranks_per_node=2", limit, model}));
      };
      EXPECT_THAT(time_with("direct"), close_to(latency + 60 * megabyte));
      EXPECT_THAT(time_with("pairwise-xor"), close_to(6 * (latency + 10 * megabyte)));
    }
  }
}

TEST(Endpoints, TheAllToAllLimitLeavesOtherMessagesAlone) {
  EXPECT_THAT(time_of(star("scatter", 3, "1 MB", {"platform.mpi.alltoall_bandwidth=0.1 GB/s"})),
              close_to(latency + 2 * megabyte));
}

TEST(Endpoints, ARankCompletesOneReceiveAnOverhead) {
  const Settings costs{"platform.mpi.overhead=1 us", "platform.mpi.eager_limit=1 kB"};
  EXPECT_THAT(time_of(star("gather", 2, "8 B", costs)), close_to(1e-6 + latency + 8e-9));
  EXPECT_THAT(time_of(star("gather", 51, "8 B", costs)), close_to(1e-6 + latency + 50 * 8e-9 + 49e-6));
}

TEST(Endpoints, ANodesMessageRateHoldsSmallMessagesAlone) {
  const Settings gap{"platform.network.message_gap=1 us", "job.ranks_per_node=8"};
  const auto time_with = [&](const char* task) { return time_of(graph("16", task, gap)); };
  EXPECT_THAT(time_with(R"({"op": "exchange", "shift": 8, "bytes": "8 B"})"), close_to(latency + 8e-6));
  EXPECT_THAT(time_with(R"({"op": "exchange", "shift": 8, "bytes": "1 MB"})"), close_to(latency + 8 * megabyte));
  EXPECT_THAT(time_with(R"({"op": "alltoall", "algorithm": "direct", "bytes": "8 B"})"), close_to(latency + 64e-6));
}

TEST(Endpoints, AnAllToAllMissesTheConnectionsThatDoNotFit) {
  // Each node has 8 x 15 connections, of which a quarter fit.
  for (const char* pace : {"job.collectives=in-step", "job.collectives=messages"}) {
    const Settings ports{"platform.network.message_gap=1 us", "platform.network.connection_miss=4 us",
                         "platform.network.cached_connections=30", "job.ranks_per_node=8", pace};
    EXPECT_THAT(time_of(graph("16", R"({"op": "alltoall", "algorithm": "direct", "bytes": "8 B"})", ports)),
                close_to(latency + 64 * (1e-6 + 0.75 * 4e-6)));
    EXPECT_THAT(time_of(graph("16", R"({"op": "exchange", "shift": 8, "bytes": "8 B"})", ports)),
                close_to(latency + 8e-6));
  }
}

/// One side posts a large message and computes for 5 ms before it waits. The other blocks, and then computes as long.
double time_with_busy(bool is_sender, const Settings& settings) {
  const std::string send = R"("op": "send", "to": 1, "only": [0])";
  const std::string receive = R"("op": "recv", "from": 0, "only": [1])";
  return time_of(graph(
      "2",
      fmt::format(R"({{"id": "m", {}, "bytes": "1 MB", "blocking": false}}, {{{}, "bytes": "1 MB"}},
                  {{"op": "compute", "work": "5 ms"}}, {{"op": "wait", "for": "m", "only": [{}]}})",
                  is_sender ? send : receive, is_sender ? receive : send, is_sender ? 0 : 1),
      overlaid({"job.threads=1", "platform.mpi.node_latency=2 us", "platform.mpi.copy_bandwidth=1 GB/s"}, settings)));
}

constexpr double unhindered = 5e-3 + latency + megabyte;
constexpr double hindered = unhindered + 5e-3;

TEST(Endpoints, ARemoteReadNeedsACallFromTheReceiverAlone) {
  EXPECT_THAT(time_with_busy(true, {}), close_to(hindered));
  EXPECT_THAT(time_with_busy(true, {"platform.mpi.progress=receiver"}), close_to(unhindered));
  EXPECT_THAT(time_with_busy(false, {"platform.mpi.progress=receiver"}), close_to(hindered));
}

TEST(Endpoints, MessagesWithinANodeHaveRulesOfTheirOwn) {
  const Settings offload{"platform.mpi.progress=async", "platform.mpi.node_progress=receiver"};
  EXPECT_THAT(time_with_busy(false, offload), close_to(unhindered));
  EXPECT_THAT(time_with_busy(false, overlaid(offload, {"job.ranks_per_node=2"})), close_to(hindered));
  EXPECT_THAT(time_with_busy(false, {"platform.mpi.node_eager_limit=1 MB"}), close_to(hindered));
  EXPECT_THAT(time_with_busy(false, {"platform.mpi.node_eager_limit=1 MB", "job.ranks_per_node=2"}), close_to(5e-3));
}

TEST(Endpoints, ACollectiveNeedsCallsIfItsMessagesWithinANodeDo) {
  const Settings offload{"platform.mpi.progress=async", "platform.mpi.node_progress=receiver", "job.ranks_per_node=2",
                         "job.threads=1", "platform.mpi.copy_bandwidth=1 GB/s"};
  const auto time_along = [&](int axis, const char* model) {
    return time_of(
        graph("[2,2]",
              fmt::format(R"({{"id": "c", "op": "allgather", "axes": [{}], "bytes": "1 MB", "blocking": false}},
                                     {{"op": "compute", "work": "5 ms"}}, {{"op": "wait", "for": "c"}})",
                          axis),
              overlaid(offload, {model})));
  };
  for (const char* model : {"job.collectives=in-step", "job.collectives=messages"}) {
    EXPECT_THAT(time_along(0, model), close_to(5e-3 + megabyte)) << model;
    EXPECT_THAT(time_along(1, model), close_to(5e-3)) << model;
  }
}

TEST(Endpoints, CrowdingCountsPairsOfNodesHoweverTheTrafficIsWritten) {
  // Each of 4 nodes has 3 partners, so its link delivers 1 - 0.3 x (1 - 1/3) = 0.8.
  const Settings crowded{"job.ranks_per_node=8", "platform.network.crowding_loss=0.3", "platform.mpi.progress=async"};
  const std::string alltoall =
      R"({"id": "x", "op": "alltoall", "algorithm": "direct", "axes": [1], "bytes": "1 MB", "blocking": false})";
  const std::string exchanges =
      R"({"repeat": 3, "tasks": [{"id": "y", "op": "exchange", "axis": 1, "shift": "i + 1", "bytes": "1 MB", "blocking": false}]})";
  const double once = 8 * 3 * megabyte / 0.8;
  EXPECT_THAT(time_of(graph("[8,4]", alltoall + R"(, {"op": "wait", "for": "x"})", crowded)), close_to(latency + once));
  EXPECT_THAT(time_of(graph("[8,4]", exchanges + R"(, {"op": "wait", "for": "y"})", crowded)),
              close_to(latency + once));
  EXPECT_THAT(time_of(graph("[8,4]", alltoall + "," + exchanges + R"(, {"op": "wait", "for": ["x", "y"]})", crowded)),
              close_to(latency + 2 * once));
}

}  // namespace
}  // namespace overlapsim::testing
