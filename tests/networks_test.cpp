#include "machine/rank_map.hpp"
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
  // Eight messages leave each leaf by two links. Other jobs have 48 of the 64 nodes, and so take 0 to 60% of a link.
  // The larger of two such draws is 40% on average.
  const Settings busy = overlaid(tree, {"platform.network.background_load=0.4"});
  const Json result = run(shift(16, 8, busy));
  EXPECT_THAT(result["allocation"]["background_load"], close_to(0.3));
  EXPECT_THAT(result["time_s"], close_to(latency + 4 * megabyte / 0.6));
  EXPECT_THAT(time_of(shift(64, 8, busy)), close_to(latency + 4 * megabyte));
  EXPECT_THAT(time_of(shift(8, 4, busy)), close_to(latency + megabyte));
}

TEST(Tenancy, AScatteredJobHasFewerNodesOnMoreLeaves) {
  const Json result = run(shift(16, 4, overlaid(tree, {"platform.network.scatter=0.5"})));
  EXPECT_EQ(result["allocation"]["switches"], 4);
  EXPECT_THAT(result["time_s"], close_to(latency + 4 * megabyte / 2));
}

TEST(Tenancy, AMessageQueuesBehindOtherJobsBetweenSwitches) {
  const Settings busy = overlaid(tree, {"platform.network.background_load=0.8", "platform.network.queue_latency=1 us"});
  const auto time_to = [&](int rank) {
    return time_of(graph("16",
                         fmt::format(R"({{"op": "send", "to": {0}, "bytes": "0 B", "only": [0]}},
        {{"op": "recv", "from": 0, "only": [{0}]}})",
                                     rank),
                         busy));
  };
  EXPECT_THAT(time_to(7), close_to(latency));
  EXPECT_THAT(time_to(8), close_to(latency + 2 * 1e-6 * 0.6 / 0.4));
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
  for (const Shape& shape : {Shape{4, 6, 8}, Shape{6, 9, 2}, Shape{4, 4, 4}, Shape{2, 16, 4}, Shape{2, 5, 2}, Shape{96},
                             Shape{64}, Shape{100}, Shape{12, 16}, Shape{8, 64}}) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const std::string sides = Json(shape).dump();
      const Json result = run(graph(sides, fmt::format(R"({{"op": "exchange", "axis": {}, "bytes": "1 MB"}})", axis),
                                    overlaid(tofu, {"job.shape=" + sides})));
      EXPECT_EQ(result["traffic"]["mean_hops"], 1) << sides << axis;
      EXPECT_THAT(result["time_s"], close_to(latency + megabyte)) << sides << axis;
    }
  }
}

TEST(Tofu, ABareCountGetsUnitsNearACubeAndASheetGetsTwoAxes) {
  for (const int nodes : {100, 385, 500, 1000, 2047}) {
    const Shape block = prepare(alltoall(nodes, tofu)).placement.allocation.block.extents();
    EXPECT_LE(*std::max_element(block.begin(), block.end()), std::cbrt(nodes) + 3) << nodes;
    EXPECT_EQ(block[0] % 2 + block[1] % 3 + block[2] % 2, 0) << nodes;
  }
  EXPECT_EQ(prepare(graph("[8, 48]", R"({"op": "barrier"})", tofu)).placement.allocation.block.extents(),
            (Shape{8, 48}));
}

TEST(Tofu, ReadsTheMapsThatItWrites) {
  for (const char* ranks : {"48", "100", "[8, 6]"}) {
    const Scenario scenario = graph(ranks, R"({"op": "alltoall", "bytes": "1 MB"})", tofu);
    for (const auto& [name, format] :
         {std::pair("fujitsu", MapFormat::fujitsu), std::pair("slurm", MapFormat::slurm)}) {
      const TemporaryFile map("map.txt", write_rank_map(prepare(scenario).placement, format, {}));
      const std::string mapping = fmt::format(R"(job.mapping={{"file": "{}", "format": "{}"}})", map.path(), name);
      EXPECT_THAT(time_of(with_settings(scenario, {mapping})), close_to(time_of(scenario))) << ranks << name;
    }
  }
}

/// On 4x4x4 nodes of a torus.
Json run_in_box(const std::string& task, const Settings& settings = {}) {
  return run(graph("64", task, overlaid(overlaid(plain_torus, {"job.shape=[4, 4, 4]"}), settings)));
}

TEST(Torus, CollectivesAlongItsAxesUseNeighboursLinksAlone) {
  for (const char* pace : {"job.collectives=in-step", "job.collectives=messages"}) {
    const auto time_of_task = [&](const char* keys) {
      const Json result = run_in_box(fmt::format(R"({{"algorithm": "torus", "bytes": "1 MB", {}}})", keys), {pace});
      EXPECT_EQ(result["traffic"]["mean_hops"], 1) << keys;
      return result["time_s"].get<double>();
    };
    EXPECT_THAT(time_of_task(R"("op": "allgather")"), close_to(9 * latency + 63 * megabyte));
    EXPECT_THAT(time_of_task(R"("op": "allreduce")"), close_to(18 * latency + 2 * 63.0 / 64 * megabyte));
    EXPECT_THAT(time_of_task(R"("op": "bcast", "segment": "100 kB")"), close_to((6 + 9) * (latency + megabyte / 10)));
  }
}

TEST(Torus, ALibraryGoesAlongItsAxesOnlyWhereTheGroupIsABox) {
  const Settings rule{R"(platform.mpi.algorithms.allgather=[{"bytes_from": "1 kB", "algorithm": "torus"}])"};
  const auto chosen = [&](const char* keys) {
    return run_in_box(fmt::format(R"({{"op": "allgather", {}}})", keys), rule)["tasks"][0]["algorithm"];
  };
  EXPECT_EQ(chosen(R"("bytes": "1 kB")"), "torus");
  EXPECT_EQ(chosen(R"("bytes": "999 B")"), "recursive-doubling");
  EXPECT_EQ(chosen(R"json("bytes": "1 kB", "group": "mod(rank, 2)")json"), "recursive-doubling");
}

TEST(Offload, ASmallAllreduceCostsItsRoundsAndHopsAlone) {
  const Settings gates{"platform.mpi.offload_up_to=8 B", "platform.mpi.offload_latency=0.3 us",
                       "platform.network.hop_latency=0.1 us", "platform.mpi.overhead=5 us"};
  // Each axis takes a round of one hop and a round of two.
  for (const char* task : {R"({"op": "barrier"})", R"({"op": "allreduce", "bytes": "8 B"})"})
    EXPECT_THAT(run_in_box(task, gates)["time_s"], close_to(3 * (2 * 0.3e-6 + 3 * 0.1e-6)));
  EXPECT_NE(run_in_box(R"({"op": "allreduce", "bytes": "16 B"})", gates)["tasks"][0]["algorithm"], "offloaded");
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
