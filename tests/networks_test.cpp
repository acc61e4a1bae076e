#include "support.hpp"

namespace overlapsim::testing {
namespace {

const Settings tree{"platform.network.topology=fat-tree", "platform.network.down=[8, 8]", "platform.network.up=[2]",
                    "platform.network.routing=adaptive"};
const Settings dragonfly{"platform.network.topology=dragonfly", "platform.network.groups=5",
                         "platform.network.routers=[1]", "platform.network.nodes_per_router=8",
                         "platform.network.routing=adaptive"};
const Settings plain_torus{"platform.network.topology=torus", "platform.network.shape=[48, 54, 32]",
                           "platform.network.job_wraps=true"};
const Settings tofu = overlaid(plain_torus, {"platform.network.unit=[2, 3, 2]"});

Scenario shift(int ranks, int places, const Settings& settings) {
  return graph(std::to_string(ranks), fmt::format(R"({{"op": "exchange", "shift": {}, "bytes": "1 MB"}})", places),
               settings);
}

Scenario alltoall(int ranks, const Settings& settings) {
  return graph(std::to_string(ranks), R"({"op": "alltoall", "algorithm": "direct", "bytes": "1 MB"})", settings);
}

TEST(Tenancy, OtherJobsTakeOfTheUpperLinksAsTheyHoldOfTheMachine) {
  // Eight messages leave each leaf by two links. Other jobs have 48 of the 64 nodes.
  const Settings busy = overlaid(tree, {"platform.network.background_load=0.4"});
  const Json result = run(shift(16, 8, busy));
  EXPECT_THAT(result["allocation"]["background_load"], close_to(0.3));
  EXPECT_THAT(result["time_s"], close_to(latency + 4 * megabyte / 0.7));
  EXPECT_THAT(time_of(shift(64, 8, busy)), close_to(latency + 4 * megabyte));
  EXPECT_THAT(time_of(shift(8, 4, busy)), close_to(latency + megabyte));
}

TEST(Tenancy, AScatteredJobHasFewerNodesOnMoreLeaves) {
  const Json result = run(shift(16, 4, overlaid(tree, {"platform.network.scatter=0.5"})));
  EXPECT_EQ(result["allocation"]["switches"], 4);
  EXPECT_THAT(result["time_s"], close_to(latency + 4 * megabyte / 2));
}

TEST(Tenancy, ASeedDrawsOneAllocation) {
  const auto drawn = [](int seed) {
    return run(shift(32, 8,
                     overlaid(tree, {"platform.network.scatter=0.3", "platform.network.background_load=0.5",
                                     fmt::format("job.allocation_seed={}", seed)})));
  };
  EXPECT_EQ(drawn(1)["allocation"]["seed"], 1);
  EXPECT_EQ(drawn(1)["time_s"], drawn(1)["time_s"]);
  EXPECT_NE(drawn(1)["time_s"], drawn(2)["time_s"]);
}

TEST(Dragonfly, DetoursWhereThatHelps) {
  // Each group sends 8 MB to the next. One link is direct, and the other three carry half each, as a detour takes two.
  EXPECT_THAT(time_of(shift(40, 8, dragonfly)), close_to(latency + 8 * megabyte / 2.5));
  EXPECT_THAT(time_of(shift(40, 8, overlaid(dragonfly, {"platform.network.routing=minimal"}))),
              close_to(latency + 8 * megabyte));
  // Two groups alone have the others' links to themselves.
  EXPECT_THAT(time_of(shift(16, 8, dragonfly)), close_to(latency + 8 * megabyte / 4));
  // An all-to-all fills every link with 8 x 8 messages, and no detour helps.
  EXPECT_THAT(time_of(alltoall(40, dragonfly)), close_to(latency + 64 * megabyte));
}

TEST(Dragonfly, DetoursWithinAGroup) {
  const Settings one_group = overlaid(dragonfly, {"platform.network.groups=1", "platform.network.routers=[5]"});
  EXPECT_THAT(time_of(shift(40, 8, one_group)), close_to(latency + 8 * megabyte / 2.5));
}

TEST(Tofu, ARingFoldedIntoThreeRailsHasThreeLinksAcrossItsMiddle) {
  // The 288 nodes of each half send to those of the other, over 4 x 4 rings of two or three links.
  const std::string shape = "job.shape=[4, 36, 4]";
  const double across = 288 * 288 * megabyte / 16;
  EXPECT_THAT(time_of(alltoall(576, overlaid(plain_torus, {shape}))), close_to(latency + across / 2));
  EXPECT_THAT(time_of(alltoall(576, overlaid(tofu, {shape}))), close_to(latency + across / 3));
  EXPECT_THAT(time_of(alltoall(576, overlaid(tofu, {shape, "platform.network.rings_from=1"}))),
              close_to(latency + across / 3, 0.01));
}

TEST(Tofu, NeighboursOnAJobsRingsAreNeighboursOnTheWires) {
  for (const Shape& shape : {Shape{4, 6, 8}, Shape{6, 9, 2}, Shape{96}, Shape{12, 16}}) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const std::string sides = Json(shape).dump();
      const Json result = run(graph(sides, fmt::format(R"({{"op": "exchange", "axis": {}, "bytes": "1 MB"}})", axis),
                                    overlaid(tofu, {"job.shape=" + sides})));
      EXPECT_EQ(result["traffic"]["mean_hops"], 1) << sides << axis;
      EXPECT_THAT(result["time_s"], close_to(latency + megabyte)) << sides << axis;
    }
  }
}

TEST(Torus, LinksSideBySideAddUp) {
  const Settings line{"platform.network.topology=torus", "platform.network.shape=[2]", "job.ranks_per_node=4"};
  EXPECT_THAT(time_of(shift(8, 4, overlaid(line, {"platform.network.axis_links=[2]"}))),
              close_to(latency + 4 * megabyte / 2));
}

TEST(Platform, AKeyThatCannotBindIsPointedOut) {
  for (const std::string key : {"network.injection_bandwidth=2 GB/s", "mpi.rank_bandwidth=2 GB/s",
                                "node.span_penalty=0.1", "network.scatter=0.5"}) {
    EXPECT_THAT(run(shift(2, 1, {"platform." + key}))["notes"].dump(),
                HasSubstr(key.substr(0, key.find('=')) + " has no effect"));
  }
  EXPECT_TRUE(
      run(shift(2, 1, {"platform.network.injection_bandwidth=1.5 GB/s", "platform.network.nics=2"}))["notes"].empty());
}

}  // namespace
}  // namespace overlapsim::testing
