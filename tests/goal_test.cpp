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

std::string exported(const Scenario& scenario) { return graph_goal(prepare(scenario).setup()); }

TEST(Goal, APointToPointProgramSurvivesTheTrip) {
  for (unsigned seed = 0; seed < 25; ++seed) {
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
    const Settings machine{"job.threads=1", "platform.mpi.progress=async", "platform.mpi.eager_limit=1 kB",
                           fmt::format("platform.mpi.overhead={} us", seed % 3)};
    const Scenario scenario = graph("6", joined(tasks), overlaid(machine, {"schedule.steps=3"}));
    EXPECT_THAT(run_goal(exported(scenario), machine)["time_s"], close_to(time_of(scenario), 1e-6)) << seed;
  }
}

TEST(Goal, ExportSpellsOutCollectivesAndRefusesTheRest) {
  const Json result =
      run_goal(exported(graph("8", R"({"op": "allreduce", "bytes": "1 MB"}, {"op": "alltoall", "bytes": "1 MB"})")));
  EXPECT_EQ(result["traffic"]["messages"], 8 * 3 + 8 * 7);
  EXPECT_THAT(result["time_s"], close_to(4 * latency + 10 * megabyte));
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
