#include <bit>

#include "report/graph_writers.hpp"
#include "scenario/simulation.hpp"
#include "support.hpp"

namespace overlapsim::testing {
namespace {

Json run_goal(const std::string& text, const Settings& settings = {}) {
  const TemporaryFile file("in.goal", text);
  return run(on_plain_machine(fmt::format(R"({{"kind": "goal", "file": "{}"}})", file.path()), settings));
}

TEST(Goal, CalcsOnOneCpuTakeTurnsAndOnTwoDoNot) {
  EXPECT_THAT(run_goal("num_ranks 1\nrank 0 {\ncalc 1000\ncalc 2000\ncalc 2500 cpu 1\n}")["time_s"], close_to(3e-6));
  EXPECT_THAT(refusal([] { run_goal("num_ranks 1\nrank 0 {\nfar: calc 1 cpu 8\n}"); }),
              AllOf(HasSubstr("far"), HasSubstr("job.threads")));
}

TEST(Goal, MessagesMoveByThemselvesBehindCalcs) {
  const std::string sender =
      "num_ranks 2\nrank 1 {\nsend 1000000b to 0 tag 4 nic 0\n}\nrank 0 {\nr: recv 1000000b from 1 tag 4\nc: calc "
      "3000000\n";
  EXPECT_THAT(run_goal(sender + "c irequires r\n}")["time_s"], close_to(3e-3));
  EXPECT_THAT(run_goal(sender + "c requires r\n}")["time_s"], close_to(3e-3 + latency + megabyte));
}

TEST(Goal, WildcardsTakeTheFirstMessageThatFits) {
  const Json result = run_goal(R"(num_ranks 3
      rank 0 { a: recv 8b from -1 tag 7
               b: recv 8b from -1 tag -1
               c: calc 9000
               b requires a
               c requires b }
      rank 1 { w: calc 50000
               s: send 8b to 0 tag 7
               s requires w }
      rank 2 { send 8b to 0 tag 9 })",
                               {"platform.mpi.eager_limit=1 kB"});
  EXPECT_THAT(result["time_s"], close_to(50e-6 + latency + 8e-9 + 9e-6));
}

TEST(Goal, TagsHave64Bits) {
  // The two tags are one and the same double. The later message must go to the first receive.
  const std::string sender = R"(num_ranks 2
      rank 0 { a: send 8b to 1 tag 9007199254740992
               w: calc 50000
               b: send 8b to 1 tag 9007199254740993
               b requires w }
      rank 1 { s: recv 8b from 4294967295 tag 18446744073709551615
               c: calc 9000
               s requires r
               c requires r
               r: recv 8b from 0 tag )";
  const Settings eager{"platform.mpi.eager_limit=1 kB"};
  EXPECT_THAT(run_goal(sender + "9007199254740993 }", eager)["time_s"], close_to(50e-6 + latency + 8e-9 + 9e-6));
  EXPECT_THAT(run_goal(sender + "9007199254740992 }", eager)["time_s"], close_to(50e-6 + latency + 8e-9));
  EXPECT_THAT(refusal([&] { run_goal(sender + "18446744073709551616 }"); }), HasSubstr("2^64"));
}

/// A binomial broadcast whose sends each require the receive alone, and go to the largest subtree first.
std::string broadcast(bool has_own_nics, bool is_mirrored) {
  const auto rank_at = [&](int place) { return is_mirrored ? 15 - place : place; };
  std::string text = "num_ranks 16\n";
  for (int place = 0; place < 16; ++place) {
    const int top_bit = static_cast<int>(std::bit_floor(static_cast<unsigned>(place)));
    text += fmt::format("rank {} {{\n", rank_at(place));
    text += place == 0 ? "r: calc 0\n" : fmt::format("r: recv 1000000b from {}\n", rank_at(place - top_bit));
    for (int bit = std::max(1, 2 * top_bit); place + bit < 16; bit *= 2) {
      text += fmt::format("s{0}: send 1000000b to {1} nic {2}\ns{0} requires r\n", bit, rank_at(place + bit),
                          has_own_nics ? bit : 0);
    }
    text += "}\n";
  }
  return text;
}

TEST(Goal, SendsOnOneNicLeaveInTurn) {
  for (const char* protocol : {"platform.mpi.eager_limit=null", "platform.mpi.eager_limit=2 MB"}) {
    for (const bool is_mirrored : {false, true}) {
      // LogGP: the deepest leaf is four messages away, each the first of its sender.
      EXPECT_THAT(run_goal(broadcast(false, is_mirrored), {protocol})["time_s"], close_to(4 * (latency + megabyte)));
      EXPECT_THAT(run_goal(broadcast(true, is_mirrored), {protocol})["time_s"],
                  close_to(4 * latency + (4 + 3 + 2 + 1) * megabyte));
    }
  }
}

TEST(Goal, ANicOverlapsLatenciesAndPassesOverALateReceiver) {
  const std::string text = R"(num_ranks 4
      rank 0 { a: send 1000000b to 1
               b: send 1000000b to 2
               c: send 1000000b to 3 }
      rank 2 { recv 1000000b from 0 }
      rank 3 { recv 1000000b from 0 }
      rank 1 { r: recv 1000000b from 0
               r requires w
               w: calc )";
  EXPECT_THAT(run_goal(text + "0 }")["time_s"], close_to(latency + 3 * megabyte));
  EXPECT_THAT(run_goal(text + "5000000 }")["time_s"], close_to(5e-3 + latency + megabyte));
}

TEST(Goal, LineOrderCommentsAndLineEndsMeanNothing) {
  std::vector<std::string> lines{"a: calc 7000", "b: calc 1000 // short", "s: /* then */ send 8b to 1", "s requires b"};
  std::sort(lines.begin(), lines.end());
  do {
    const std::string text =
        "\xEF\xBB\xBF/* two\r\nranks */NUM_RANKS 2\r\nrank 1\r{\rrecv 8b from 0\r}\r\nrank 0 {\r\n" +
        joined(lines, "\r\n") + "\n}";
    EXPECT_THAT(run_goal(text)["time_s"], close_to(8e-6 + latency + 8e-9));
  } while (std::next_permutation(lines.begin(), lines.end()));
}

TEST(Goal, FaultsNameTheFileAndTheLine) {
  for (const auto& entry : std::vector<std::pair<std::string, std::string>>{
           {"num_ranks 1\nrank 0 {\na: calc 5\na requires ghost\n}", "line 4"},
           {"num_ranks 1\nrank 0 {\nsend 8b to 1\n}", "line 3"},
           {"num_ranks 1\nrank 0 {\ncalc 5\n", "not closed"},
           {"rank 0 {\n}", "num_ranks"},
           {"num_ranks 1\n/* rank 0 {}", "comment"},
           {"num_ranks 1\nrank 0 {\na: calc 1\na: calc 2\n}", "twice"},
           {"num_ranks 1\nrank 0 {}\nrank 0 {}", "line 3"},
           {"num_ranks 99999999999", "limit"}}) {
    EXPECT_THAT(refusal([&] { run_goal(entry.first); }), AllOf(HasSubstr("in.goal"), HasSubstr(entry.second)));
  }
}

std::string exported(const Scenario& scenario) { return graph_goal(prepare(scenario).setup()).text; }

TEST(Goal, APointToPointProgramSurvivesTheTrip) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    Dice dice(seed);
    std::vector<std::string> tasks;
    for (int index = 0; index < 6; ++index) {
      const bool blocks = dice.one_in(2);
      const int from = dice.between(0, 4);
      tasks.push_back(fmt::format(
          R"({{"id": "x{}", "op": "exchange", "shift": {}, "bytes": "{} B", "blocking": {}, "periodic": {}}})", index,
          dice.pick({1, -1, 2}), dice.pick({100, 500'000}), blocks, dice.one_in(2)));
      tasks.push_back(fmt::format(R"({{"op": "compute", "work": "{} us", "only": [{}, {}], "every": {}}})",
                                  dice.between(1, 900), from, dice.between(0, 5), dice.between(1, 2)));
      tasks.push_back(fmt::format(
          R"({{"op": "send", "to": 5, "bytes": "9 kB", "only": [{0}]}}, {{"op": "recv", "from": {0}, "only": [5]}})",
          from));
      if (!blocks) tasks.push_back(fmt::format(R"({{"op": "wait", "for": "x{}"}})", index));
    }
    const Settings machine{"job.threads=1", "platform.mpi.progress=async",
                           seed < 25 ? "platform.mpi.eager_limit=1 kB" : "platform.mpi.eager_limit=1 MB",
                           fmt::format("platform.mpi.overhead={} us", seed % 3)};
    const Scenario scenario = graph("6", joined(tasks), overlaid(machine, {"schedule.steps=3"}));
    EXPECT_THAT(run_goal(exported(scenario), machine)["time_s"], close_to(time_of(scenario), 1e-6)) << seed;
  }
}

TEST(Goal, ExportGivesNicsOnlyToSendsThatRunTogether) {
  const Settings steps{"job.threads=1", "schedule.steps=5"};
  EXPECT_THAT(exported(graph("4", R"({"repeat": 3, "tasks": [{"op": "exchange", "bytes": "1 MB"}]})", steps)),
              ::testing::Not(HasSubstr("nic")));
  const std::string pairs =
      R"({"repeat": 3, "tasks": [{"id": "a", "op": "exchange", "bytes": "1 MB", "blocking": false},
      {"id": "b", "op": "exchange", "shift": -1, "bytes": "1 MB", "blocking": false}, {"op": "wait", "for": ["a", "b"]}]})";
  EXPECT_THAT(exported(graph("4", pairs, steps)), AllOf(HasSubstr("nic 1"), ::testing::Not(HasSubstr("nic 2"))));
}

TEST(Goal, AnExportWithMoreEagerSendsThanNicsKeepsItsTime) {
  const Settings machine{"job.threads=1", "platform.mpi.progress=async", "platform.mpi.eager_limit=1 kB"};
  const Scenario scenario = graph("3", R"({"id": "large", "op": "exchange", "bytes": "1 MB", "blocking": false},
      {"op": "compute", "work": "10 us"}, {"op": "exchange", "shift": -1, "bytes": "8 B"}, {"op": "compute", "work": "2 ms"},
      {"op": "wait", "for": "large"})",
                                  overlaid(machine, {"schedule.steps=300"}));
  EXPECT_THAT(run_goal(exported(scenario), machine)["time_s"], close_to(time_of(scenario), 1e-6));
  EXPECT_TRUE(graph_goal(prepare(scenario).setup()).may_queue_sends);
  EXPECT_FALSE(graph_goal(prepare(with_settings(scenario, {"schedule.steps=200"})).setup()).may_queue_sends);
}

TEST(Goal, ExportTimesMemoryTrafficAsOnAFullNode) {
  const Scenario scenario = graph("8", R"({"op": "compute", "work": "1 ms", "memory_traffic": "10 MB"})",
                                  {"job.ranks_per_node=8", "platform.node.memory_bandwidth=40 GB/s"});
  EXPECT_THAT(exported(scenario), HasSubstr("calc 2000000"));
}

TEST(Goal, ExportSpellsOutCollectivesAndRefusesTheRest) {
  const Json result =
      run_goal(exported(graph("8", R"({"op": "allreduce", "bytes": "1 MB"}, {"op": "alltoall", "bytes": "1 MB"})")));
  EXPECT_EQ(result["traffic"]["messages"], 8 * 6 + 8 * 7);
  EXPECT_THAT(result["time_s"], close_to((6 + 7) * latency + (2 * 7 / 8.0 + 7) * megabyte));
  EXPECT_THAT(refusal([] { exported(graph("1", R"({"id": "loop", "op": "compute", "work": "1 s"})")); }),
              HasSubstr("loop"));
  EXPECT_THAT(
      refusal([] {
        exported(graph("1", R"({"id": "dump", "op": "write", "bytes": "1 B"})", {"platform.storage.bandwidth=1 GB/s"}));
      }),
      AllOf(HasSubstr("GOAL"), HasSubstr("dump")));
}

}  // namespace
}  // namespace overlapsim::testing
