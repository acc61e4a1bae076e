#include <map>

#include "machine/rank_map.hpp"
#include "scenario/simulation.hpp"
#include "support.hpp"

namespace overlapsim::testing {
namespace {

Scenario job_with(const std::string& mapping, const Settings& more = {}) {
  return graph("96", R"({"op": "barrier"})",
               overlaid({"platform.network.topology=torus", "platform.network.shape=[16,16,16]", "job.ranks_per_node=2",
                         "job.shape=[4,6,2]", "job.mapping=" + mapping},
                        more));
}

Shape place_of(const Placement& placement, int rank) {
  return placement.allocation.block.coordinates(placement.block_node(rank));
}

const std::vector<std::string> mappings{
    "linear",
    "XYZT",
    "ZYXT",
    "YTZX",
    "random",
    R"({"box": [2, 3, 2]})",
    R"({"box": [2, 2, 1], "order": "YXZT", "tile_order": "ZYX"})",
    R"({"permute": ["tilt", "zigzag", "zorder"]})",
    R"({"box": [4, 3, 1], "permute": [{"kind": "tilt", "slope": -3}, {"kind": "zigzag", "axis": 2, "along": 0, "stride": 2, "within": "block"}]})"};

TEST(Mappings, AreOneToOneAndSurviveEveryFileFormat) {
  for (const std::string& mapping : mappings) {
    for (const Settings& holes : {Settings(), Settings{"job.shape=[4,6,4]", "job.holes.share=0.5"}}) {
      const Placement placement = prepare(job_with(mapping, holes)).placement;
      std::map<int, int> ranks_on;
      for (int rank = 0; rank < 96; ++rank) ++ranks_on[placement.block_node(rank)];
      ASSERT_EQ(ranks_on.size(), 48U) << mapping;
      for (const auto& [node, ranks] : ranks_on)
        ASSERT_TRUE(ranks == 2 && !placement.allocation.is_hole[node]) << mapping;

      for (const auto& [name, format] : map_format_names) {
        const TemporaryFile file("map", write_rank_map(placement, format, {}));
        const std::string from_file = fmt::format(R"({{"file": "{}", "format": "{}"}})", file.path(), name);
        EXPECT_EQ(prepare(job_with(from_file, holes)).placement.node_of, placement.node_of)
            << mapping << " as " << name;
      }
    }
  }
}

TEST(Mappings, PutRanksWhereTheirDefinitionsSay) {
  const auto place = [](const std::string& mapping, int rank) {
    return place_of(prepare(job_with(mapping)).placement, rank);
  };
  EXPECT_EQ(place("TXYZ", 11), Shape({1, 1, 0}));
  EXPECT_EQ(place("XYZT", 11), Shape({3, 2, 0}));
  EXPECT_EQ(place("ZYXT", 48 + 15), Shape({1, 1, 1}));
  EXPECT_EQ(place(R"({"box": [2, 3, 2]})", 24), Shape({2, 0, 0}));
  // Node (1, 3, 0) goes to x = (1 + 2 * 3) mod 4.
  EXPECT_EQ(place(R"({"permute": [{"kind": "tilt", "axis": 0, "along": 1, "slope": 2}]})", 26), Shape({3, 3, 0}));
  EXPECT_EQ(place(R"({"permute": ["zorder"]})", 2 * 7), Shape({1, 1, 1}));
}

TEST(Mappings, ZigzagAsRubikDoes) {
  for (const auto& [wave, shifts] :
       std::vector<std::pair<std::string, Shape>>{{R"("slope": 1, "stride": 2)", {0, 1, 1, 1, 0, 1}},
                                                  {R"("slope": 2, "stride": 3)", {0, 1, 2, 2, 2, 1}},
                                                  {R"("slope": -1, "stride": 2)", {0, 0, 3, 0, 0, 0}}}) {
    const Placement placement = prepare(job_with(R"({"permute": [{"kind": "zigzag", )" + wave + "}]}")).placement;
    for (int y = 0; y < 6; ++y) EXPECT_EQ(place_of(placement, 2 * 4 * y), Shape({shifts[y], y, 0})) << wave;
  }
}

TEST(Mappings, OnFiveAxesGoFromTheSlowestAsOnBlueGeneQ) {
  const auto placed = [](const std::string& mapping) {
    return prepare(job_with(mapping, {"platform.network.shape=[4,4,4,4,2]", "job.shape=[3,2,2,2,2]"})).placement;
  };
  EXPECT_EQ(place_of(placed("ABCDET"), 1), Shape({0, 0, 0, 0, 0}));
  EXPECT_EQ(place_of(placed("ABCDET"), 2 * (16 + 2 + 1)), Shape({1, 0, 0, 1, 1}));
  EXPECT_EQ(place_of(placed("TABCDE"), 48 + 1), Shape({0, 0, 0, 0, 1}));
  EXPECT_EQ(placed("EDCBAT").node_of, placed("linear").node_of);
  for (const std::string order : {"ABCDET", "TABCDE", "CTAEBD"}) {
    const TemporaryFile file("order", order + "\n");
    EXPECT_EQ(placed(fmt::format(R"({{"file": "{}", "format": "blue-gene"}})", file.path())).node_of,
              placed(order).node_of);
    EXPECT_EQ(placed(fmt::format(R"({{"order": "{}"}})", order)).node_of, placed(order).node_of);
  }
}

TEST(RankOrder, OfMpiCartCreateHasTheLastAxisFastest) {
  // MPI_Cart_coords gives rank 5 of 2x3x4 the coordinates (0, 1, 1).
  const Settings cart{"schedule.rank_order=mpi-cart", "job.ranks_per_node=4"};
  const std::string pair =
      R"({"op": "send", "to": 0, "bytes": "1 MB", "only": "x == 0 && y == 1 && z == 1"}, {"op": "recv", "from": 5, "only": [0]})";
  EXPECT_THAT(time_of(graph("[2,3,4]", pair, cart)), close_to(latency + megabyte));
  // So lines along z lie within a node, where bytes are free here.
  const std::string along_z =
      R"({"op": "exchange", "axis": 2, "bytes": "1 MB"}, {"op": "alltoall", "axes": [2], "bytes": "1 MB"})";
  EXPECT_EQ(time_of(graph("[2,3,4]", along_z, cart)), 0);
  EXPECT_GT(time_of(graph("[2,3,4]", along_z, {"job.ranks_per_node=4"})), megabyte);
}

TEST(Mappings, OfGkvAreThePapersBoxes) {
  const std::map<int, std::pair<Shape, Shape>> published{
      {2048, {{2, 2, 2}, {16, 16, 8}}}, {4096, {{2, 2, 4}, {16, 16, 16}}}, {16384, {{4, 4, 4}, {32, 32, 16}}}};
  for (const auto& [nodes, boxes] : published) {
    const Placement placement =
        prepare(with_settings(load_scenario("gkv-k"), {fmt::format("job.nodes={}", nodes)})).placement;
    EXPECT_EQ(placement.mapping.box, boxes.first);
    EXPECT_EQ(placement.allocation.block.extents(), boxes.second);
  }
}

TEST(RankMaps, AreRefusedWithTheirLine) {
  const Allocation allocation{Grid({2, 2}), std::vector<bool>(4), 4, 4, 1};
  const auto fault = [&](const char* text, MapFormat format) {
    return refusal([&] { RankMap(text, format, {4}, "m").place(allocation, {}); });
  };
  EXPECT_THAT(fault("(0,0)\n(1,0)\n(0,0)\n(1,1)\n", MapFormat::fujitsu), HasSubstr("line 3"));
  EXPECT_THAT(fault("(0,0)\n(1,0)\n(0,1)\n", MapFormat::fujitsu), AllOf(HasSubstr("line"), HasSubstr("rank 3")));
  EXPECT_THAT(fault("0 0 0\n5 0 0\n", MapFormat::blue_gene), HasSubstr("line 2"));
  EXPECT_THAT(fault("0,1\n1,3\n", MapFormat::cray), HasSubstr("line 2"));
  EXPECT_THAT(fault("a\nb\nb\nc\n", MapFormat::slurm), HasSubstr("line 3"));
  EXPECT_EQ(RankMap("# order\r\n3,2\r\n\r\n0-1\r\n", MapFormat::cray, {4}, "m").place(allocation, {}),
            std::vector({2, 3, 1, 0}));
}

}  // namespace
}  // namespace overlapsim::testing
