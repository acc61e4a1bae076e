#include "machine/host_file.hpp"
#include "support.hpp"

namespace overlapsim::testing {
namespace {

Placement placed_by(const std::string& text, int ranks, int ranks_per_node, const Settings& more = {}) {
  const TemporaryFile file("hosts", text);
  const Settings job{fmt::format("job.ranks_per_node={}", ranks_per_node),
                     fmt::format(R"(job.mapping={{"file": "{}", "format": "slurm"}})", file.path())};
  return prepare(graph(std::to_string(ranks), R"({"op": "barrier"})", overlaid(job, more))).placement;
}

TEST(HostFiles, OfEveryLauncherGiveTheSameBlocks) {
  for (const char* text :
       {"n8\nn8\nn9\nn9\nn10\nn10\n", "n8 slots=2\nn9\tSLOTS = 2 max_slots=4\nn10 max-slots=2\n",
        "n8:2\nn9:2 ifhn=x\nn10:2\n", "n8*2\nn9*2,n10*2\n",
        "you@n8:2 binding=map=0,3\nme@n9:2 binding=user:0,1\nn10:2\n", "n8, n9, n10,\n", "n[8-10]\n",
        "n[08-09, 10]*2\n", "n8\nn9\nn10\n", "\xEF\xBB\xBF# Our nodes\r\nn8\r\n\r\nN9 # slow\r\nn10",
        "n8 2 all.q@n8 UNDEFINED\nn9 2 all.q@n9 UNDEFINED\nn10 2 all.q@n10 0,1\n", "n[8-20] slots=48\n",
        "n8\nn8\nn8\nn9\nn9\nn9\nn10\nn10\nn10\n",
        "rank 5=n10 slot=1:0,1\nrank 4 = n10 slot=0\nrank 0=n8\nRANK 1=n8 slot=1-2\nrank 2=n9\nrank 3=n9\n"}) {
    const Placement placement = placed_by(text, 6, 2);
    EXPECT_EQ(placement.node_of, std::vector({0, 0, 1, 1, 2, 2})) << text;
    EXPECT_EQ(placement.allocation.nodes, 3) << text;
  }
}

TEST(HostFiles, MayFillNodesUnevenlyOrInTurn) {
  EXPECT_EQ(placed_by("b slots=4\na slots=1\nc slots=1\n", 6, 4).node_of, std::vector({1, 1, 1, 1, 0, 2}));
  EXPECT_EQ(placed_by("a:2\nb:1\n", 7, 8).node_of, std::vector({0, 0, 1, 0, 0, 1, 0}));
  EXPECT_EQ(placed_by("a\nb\nc\n", 3, 4, {"job.nodes=3"}).node_of, std::vector({0, 1, 2}));
  EXPECT_EQ(placed_by("a\nb\nc\n", 5, 4, {"job.nodes=3"}).node_of, std::vector({0, 0, 1, 1, 2}));
  EXPECT_EQ(placed_by("a\nb\nc\n", 5, 4, {"job.nodes=2"}).node_of, std::vector({0, 0, 0, 0, 1}));
  const TemporaryFile order("order", "c\nc\na,b\n");
  EXPECT_EQ(placed_by("a:2\nb:1\nc:1\n", 4, 2, {"job.mapping.hosts=" + order.path()}).node_of,
            std::vector({1, 1, 2, 0}));
}

TEST(RankMaps, OfCoordinatesMayBeUnevenToo) {
  const TemporaryFile file("map", "(0,0)\n(0,0)\n(1,0)\n(1,1)\n");
  const Simulation simulation =
      prepare(graph("[2,2]", R"({"op": "barrier"})",
                    {"platform.network.topology=torus", "platform.network.shape=[2,2]", "job.ranks_per_node=2",
                     fmt::format(R"(job.mapping={{"file": "{}", "format": "fujitsu"}})", file.path())}));
  EXPECT_EQ(simulation.placement.node_of, std::vector({0, 0, 1, 3}));
  EXPECT_EQ(simulation.placement.allocation.nodes, 3);
}

TEST(HostFiles, HaveTheirRangesWrittenOutAsSlurmDoes) {
  std::vector<std::string> names;
  for (const HostEntry& entry : parse_host_file("r[1-2]n[09-10]-ib,x[7]", "text")) names.push_back(entry.name);
  EXPECT_THAT(names, ::testing::ElementsAre("r1n09-ib", "r1n10-ib", "r2n09-ib", "r2n10-ib", "x7"));
}

TEST(HostFiles, AreRefusedWithTheirLineAndTheCause) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"a\nb slots=4\n", "ranks_per_node"},
           {"a slots=2\nb slots=1\n", "without rank 3"},
           {"#\na\n", "needs 2"},
           {"a\nb,c\n", "job.nodes"},
           {"a,a,b,b\nc\n", "only 4"},
           {"a\nb,c,d\n", "job.nodes"},
           {"launch,a,a\nb,b\n", "only 4"},
           {"#\na/0-3+b/0-3\n", "no host name"},
           {"a\nb slot=3\n", "slot=3"},
           {"rank 0=a\nrank 2=a\nrank 1=a\nrank 3=b\nrank 4=b\n", "overfull"},
           {"a\nb slots=two\n", "two"},
           {"a\nOur nodes\n", "title"},
           {"a\nb,2\n", "b:2"},
           {"a\nn[3-1]\n", "limits"},
           {"a\nn[1-2\n", "not closed"},
           {"a\nn[0-99999999999]\n", "limit"},
           {"rank 0=a\nrank 0=b\n", "twice"},
           {"rank 0=a\nrank 2=b\n", "rank 1"},
           {"a\nrank 1=b\n", "not both"}}) {
    const std::string& file = text;
    EXPECT_THAT(refusal([&] { placed_by(file, 4, 2); }), AllOf(HasSubstr("line 2"), HasSubstr(cause))) << text;
  }
}

}  // namespace
}  // namespace overlapsim::testing
