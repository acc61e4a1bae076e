#include "collectives/correction.hpp"
#include "support.hpp"

namespace overlapsim::testing {
namespace {

MeasuredTable with_ratio(int nodes, double ratio, int ranks_per_node = 1) {
  return {"alltoall", nodes * ranks_per_node, nodes, {}, {{1000, ratio, 1, "direct"}}};
}

double slowdown_on(int nodes, const std::vector<MeasuredTable>& tables, double bytes = 1000) {
  return correction_for({CollectiveOp::alltoall, bytes, nodes, nodes, "direct"}, {.tables = tables}).slowdown;
}

TEST(Corrections, GoBetweenJobsAndKeepPartOfTheirTrend) {
  const std::vector tables{with_ratio(4, 1.2), with_ratio(16, 1.2 * std::exp(0.2))};
  EXPECT_THAT(slowdown_on(2, tables), close_to(1.2));
  EXPECT_THAT(slowdown_on(8, tables), close_to(1.2 * std::exp(0.1)));
  EXPECT_THAT(slowdown_on(64, tables), close_to(1.2 * std::exp(0.2 + 2 * 0.1 * 0.5 / (1 + 0.4 * 0.4))));
  EXPECT_LT(slowdown_on(16, {with_ratio(4, 1), with_ratio(8, 5)}), 5 * 1.02);
}

TEST(Corrections, StayWithTheirOperationAndTheirKindOfJob) {
  const MeasuredSpec measured{.tables = {with_ratio(1, 9, 8), with_ratio(4, 4, 8), with_ratio(4, 2)}};
  const auto slowdown = [&](const CallSize& call) { return correction_for(call, measured).slowdown; };
  EXPECT_THAT(slowdown({CollectiveOp::alltoall, 1000, 8, 1}), close_to(9));
  EXPECT_THAT(slowdown({CollectiveOp::alltoall, 1000, 32, 4}), close_to(4));
  EXPECT_THAT(slowdown({CollectiveOp::alltoall, 1000, 4, 4}), close_to(2));
  EXPECT_THAT(slowdown({CollectiveOp::alltoall, 1000, 256, 4}), close_to(2));  // Nodes 8 times fuller: the root of 4.
  EXPECT_THAT(slowdown({CollectiveOp::alltoall, 1000, 32, 4, "bruck"}), close_to(2));
  EXPECT_EQ(slowdown({CollectiveOp::allgather, 1000, 32, 4}), 1);
}

TEST(Corrections, OfLatencyFadeWithTheBytesAndThoseOfBandwidthDoNot) {
  const auto table = [](double second_model) {
    return MeasuredTable{"alltoall", 4, 4, {}, {{1000, 3, 1}, {2000, 3 * second_model, second_model}}};
  };
  EXPECT_THAT(slowdown_on(4, {table(2)}, 2e9), close_to(3));
  EXPECT_THAT(slowdown_on(4, {table(1.01)}, 2e9), close_to(1, 1e-3));
}

TEST(Corrections, StretchEveryPartOfACollectiveAtEitherPace) {
  const Settings costs{"platform.mpi.overhead=1 us",
                       "platform.mpi.collective_latency=3 us",
                       "platform.mpi.copy_bandwidth=1 GB/s",
                       "platform.mpi.reduce_bandwidth=1 GB/s",
                       "platform.mpi.node_bandwidth=2 GB/s",
                       "platform.mpi.node_latency=0.4 us",
                       "platform.network.message_gap=2.1 us",
                       "platform.mpi.eager_limit=2 kB",
                       "job.ranks_per_node=4"};
  for (const char* pace : {"job.collectives=in-step", "job.collectives=messages"}) {
    for (const char* op : {"alltoall", "allreduce", "bcast", "gather"}) {
      for (const int bytes : {8, 50'000}) {
        const Scenario plain =
            graph("16", fmt::format(R"({{"op": "{}", "bytes": "{} B"}})", op, bytes), overlaid(costs, {pace}));
        const std::string table = fmt::format(R"(platform.measured.tables=[{{"benchmark": "{}", "ranks": 16, "nodes": 4,
            "rows": [{{"bytes": "{} B", "measured": "2 s", "model": "1 s"}}]}}])",
                                              op, bytes);
        EXPECT_THAT(time_of(with_settings(plain, {table})), close_to(2 * time_of(plain), 1e-6)) << pace << op << bytes;
      }
    }
  }
}

TEST(MessageCost, StretchesMessagesAndLeavesCompute) {
  const Scenario scenario = graph("4", R"({"op": "exchange", "bytes": "1 MB"}, {"op": "compute", "work": "8 ms"})",
                                  {"schedule.message_cost=3", "platform.mpi.overhead=1 us"});
  const double message = 1e-6 + latency + megabyte;
  EXPECT_THAT(time_of(scenario), close_to(3 * message + 1e-3));
  const Json link = run(scenario)["links"][0];
  EXPECT_THAT(link["bytes"], close_to(1e6));
  EXPECT_THAT(link["use"], close_to(3 * megabyte / (3 * message + 1e-3)));
  EXPECT_THAT(time_of(with_settings(scenario, {R"(fitted={"drift": 0.1, "drift_from": 1, "runs": [{"nodes": 1}]})"})),
              close_to(3 * 1.1 * 1.1 * message + 1e-3));
}

}  // namespace
}  // namespace overlapsim::testing
