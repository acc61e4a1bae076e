#include <map>

#include "scenario/emit.hpp"
#include "schedules/graph/edge_file.hpp"
#include "schedules/graph/mesh.hpp"
#include "support.hpp"

namespace overlapsim::testing {
namespace {

const ReplayOptions unfolded{.method = {.shortcuts = false}};

TEST(Irregular, WorkFollowsTheRankThroughParameters) {
  const Json result = run(
      graph("[4, 2]", R"({"op": "compute", "work": "own"})",
            {R"json(schedule.parameters={"own": "1 ms * share", "share": "1 + x + 10 * y"})json", "job.threads=1"}));
  EXPECT_THAT(result["time_s"], close_to(14e-3));
  EXPECT_THAT(result["compute_s"], close_to(7.5e-3));
  EXPECT_THAT(result["rank_work_per_step_s"], close_to(14e-3));
}

TEST(Irregular, AListHasAValueForEachRankThatRunsTheTask) {
  const char* tasks = R"({"op": "send", "to": [3, 2], "bytes": ["1 MB", "3 MB"], "only": [0, 1]},
                         {"op": "recv", "from": [1, 0], "only": [2, 3]})";
  EXPECT_THAT(time_of(graph("4", tasks)), close_to(latency + 3 * megabyte));
  EXPECT_THAT(refusal(graph("4", R"({"op": "compute", "work": ["1 s", "2 s"]})")), HasSubstr("each of the 4 ranks"));
}

TEST(Irregular, AWavefrontFillsItsPipelineWithNineSmallPrograms) {
  const Scenario sweep = graph("[8, 5]", R"({"repeat": 10, "tasks": [
      {"op": "recv", "from": "rank - 1", "only": "x > 0"}, {"op": "recv", "from": "rank - px", "only": "y > 0"},
      {"op": "compute", "work": "1 ms"},
      {"op": "send", "to": "rank + 1", "bytes": "0 B", "only": "x < px - 1"},
      {"op": "send", "to": "rank + px", "bytes": "0 B", "only": "y < py - 1"}]})",
                               {"job.threads=1", "platform.mpi.eager_limit=1 kB"});
  EXPECT_THAT(time_of(sweep), close_to((7 + 4) * (1e-3 + latency) + 10e-3));
  const Graph made = prepare(sweep).schedule.graph;
  EXPECT_EQ(made.programs.size(), 9);
  for_each_action<Send>(made, [](const Send&, const Task& task) { EXPECT_EQ(task.by_rank.at(0).values->size(), 1); });
}

TEST(Irregular, ABadNumberNamesItsTaskAndRank) {
  const auto message = [](const char* task) { return refusal(graph("8", task)); };
  EXPECT_THAT(message(R"({"id": "stray", "op": "send", "to": "rank + 1", "bytes": "8 B"})"),
              AllOf(HasSubstr("stray"), HasSubstr("on rank 7"), HasSubstr("no rank 8")));
  EXPECT_THAT(message(R"({"op": "send", "to": "rank / 2", "bytes": "8 B"})"),
              AllOf(HasSubstr("on rank 1"), HasSubstr("whole")));
  EXPECT_THAT(message(R"json({"op": "compute", "work": "1 ms * (5 - rank)"})json"),
              AllOf(HasSubstr("on rank 7"), HasSubstr("negative")));
  EXPECT_THAT(message(R"json({"op": "compute", "work": "1 ms / abs(rank - 3)"})json"),
              AllOf(HasSubstr("on rank 3"), HasSubstr("finite")));
  EXPECT_THAT(message(R"({"op": "compute", "work": "1 B * rank"})"), HasSubstr("time is needed"));
  EXPECT_THAT(message(R"({"op": "compute", "work": "1 ms", "if": "rank > 0"})"), HasSubstr("only"));
}

TEST(Irregular, EachGroupMayHaveBytesOfItsOwn) {
  const Json result = run(graph(
      "[2, 3]",
      R"json({"op": "allreduce", "axes": [0], "algorithm": "recursive-doubling", "bytes": "1 MB * (1 + y)"})json"));
  EXPECT_THAT(result["time_s"], close_to(latency + 3 * megabyte));
  EXPECT_THAT(result["traffic"]["bytes"], close_to(12e6));
  EXPECT_THAT(refusal(graph("2", R"json({"op": "allreduce", "bytes": "8 B * (1 + rank)"})json")),
              HasSubstr("must agree"));
}

TEST(Irregular, TasksRunInTheStepsThatTheyName) {
  const char* tasks = R"({"op": "compute", "work": "1000 s", "once": "first"},
      {"op": "compute", "work": "1 s", "every": 100, "except": [3, 99]},
      {"op": "compute", "work": "10 s", "every": 500, "phases": [0, 7, 499]},
      {"op": "compute", "work": "7 s", "once": "last"})";
  const Json result = run(graph("2", tasks, {"schedule.steps=1004", "job.threads=1"}));
  EXPECT_THAT(result["time_s"], close_to(1000 + (1004 - 21) + 10 * 7 + 7));
  EXPECT_LT(result["simulated"]["steps"], 500);
  EXPECT_THAT(refusal(graph("2", tasks)), HasSubstr("steps"));
}

TEST(Irregular, ABufferedSendDoesNotWaitForItsReceiver) {
  const Scenario both_send =
      graph("2", R"({"id": "s", "op": "send", "to": "1 - rank", "bytes": "1 MB"}, {"op": "recv", "from": "1 - rank"})");
  EXPECT_THAT(refusal(both_send), HasSubstr("deadlock"));
  EXPECT_THAT(time_of(with_settings(both_send, {"schedule.tasks.s.buffered=true"})), close_to(latency + megabyte));
}

TEST(Irregular, AnAlltoallvSendsOnlyWhatIsNotEmpty) {
  const Scenario all_to_one = graph("8", R"json({"id": "v", "op": "alltoallv", "bytes": "1 MB * (peer == 0)"})json");
  EXPECT_THAT(time_of(all_to_one), close_to(latency + 7 * megabyte));
  EXPECT_EQ(run(all_to_one)["traffic"]["messages"], 7);
  EXPECT_THAT(time_of(with_settings(all_to_one, {"schedule.tasks.v.algorithm=pairwise"})),
              close_to(7 * (latency + megabyte)));
}

TEST(Irregular, AnEvenAlltoallvTakesAsLongAsTheAlltoall) {
  for (const std::string algorithm : {"direct", "scattered", "pairwise"}) {
    const Settings settings{"job.collectives=messages", "platform.mpi.overhead=1 us", "platform.network.nodes=128",
                            "schedule.tasks.v.algorithm=" + algorithm};
    const double even =
        time_of(graph("[2, 37]", R"({"id": "v", "op": "alltoall", "axes": [1], "bytes": "9 kB"})", settings));
    for (const char* bytes : {"9 kB", "9 kB + 0 B * peer"}) {
      const std::string task = fmt::format(R"({{"id": "v", "op": "alltoallv", "axes": [1], "bytes": "{}"}})", bytes);
      EXPECT_THAT(time_of(graph("[2, 37]", task, settings)), close_to(even)) << algorithm << bytes;
    }
  }
}

TEST(Irregular, ALibraryHasRulesOfItsOwnForAlltoallv) {
  const Scenario small = graph("64", R"({"id": "v", "op": "alltoallv", "bytes": "8 B"})");
  EXPECT_EQ(stage(run(small), "v")["algorithm"], "scattered");
  EXPECT_EQ(stage(run(with_settings(small, {"platform.mpi.library=open-mpi"})), "v")["algorithm"], "pairwise");
}

TEST(Irregular, NeighboursWaitForTheirOwnMessagesAlone) {
  const char* tasks = R"({"op": "compute", "work": "1 s", "only": [4]},
      {"id": "halo", "op": "neighbours", "edges": [[1, 0, 1e6], [2, 0, "2 MB"], [4, 3, 1e6]]},
      {"op": "compute", "work": "2 s", "only": [0]})";
  EXPECT_THAT(time_of(graph("5", tasks, {"job.threads=1"})), close_to(latency + 3 * megabyte + 2));
  EXPECT_THAT(refusal(graph("5", tasks, {"schedule.tasks.halo.only=[0,1,2,3]"})), HasSubstr("leaves out rank 4"));
}

TEST(Irregular, EdgeFilesReadAlikeHoweverTheyAreSaved) {
  for (const char* text : {"from,to,bytes\n1,0,1000\n2,3,2000\n",
                           "\xEF\xBB\xBF"
                           "From;To;Bytes\r\n1;0;1000\r\n;;\r\n2;3;2 kB\r\n",
                           "Edges from METIS, to be sent in bytes\n\n# bytes to from\n1e3 0 1\n2000  3 2",
                           "\"from\"\t\"to\"\t\"bytes\"\t\"face\"\n1\t0\t1000\ta\n\n2\t3\t2000\tb\n"}) {
    const std::vector<Edges::Row> rows = read_edge_file(TemporaryFile("edges.csv", text).path(), 4);
    ASSERT_EQ(rows.size(), 2) << text;
    EXPECT_EQ(std::tuple(rows[0].from, rows[0].to, rows[0].bytes, rows[1].from, rows[1].to, rows[1].bytes),
              std::tuple(1, 0, 1000, 2, 3, 2000));
  }
  const auto message = [](const char* text) {
    return refusal([&] { read_edge_file(TemporaryFile("edges.csv", text).path(), 4); });
  };
  EXPECT_THAT(message("from,to,bytes\n0,4,8\n"), AllOf(HasSubstr("edges.csv: row 2"), HasSubstr("no rank 4")));
  EXPECT_THAT(message("from,to,bytes\n0,1,1,000\n"), HasSubstr("thousands separator"));
  EXPECT_THAT(message("from;to;bytes\n0;1;1.000\n"), HasSubstr("thousands or decimals"));
  EXPECT_THAT(message("from,to,bytes\n"), HasSubstr("no row"));
  EXPECT_THAT(message("from,to,bytes\n# A comment\n#N/A,1,8\n"), HasSubstr("row 3"));
  EXPECT_THAT(message("0,1,8\n"), HasSubstr("from,to,bytes"));
}

TEST(Irregular, AMeshHasTheNeighboursAndBytesAskedForAtAnySize) {
  for (const int parts : {2, 7, 64, 1009}) {
    for (const int dimensions : {2, 3}) {
      std::map<std::pair<int, int>, double> bytes;
      double sum = 0;
      for (const Edges::Row& row : mesh_edges({parts, 12, 1000, dimensions}))
        sum += bytes[{row.from, row.to}] = row.bytes;
      EXPECT_EQ(bytes.size(), parts * std::min(12, parts - 1));
      EXPECT_THAT(sum, close_to(1000.0 * bytes.size()));
      for (const auto& [pair, size] : bytes) EXPECT_EQ(bytes.at({pair.second, pair.first}), size);
    }
  }
}

/// Rings of sends, work in a short pattern, and listed messages, all of which repeat along the ranks.
Scenario patterned_scenario(unsigned seed) {
  Dice dice(seed);
  const int period = dice.pick({1, 2, 4});
  const int reach = dice.between(1, 5);
  const std::string tasks =
      fmt::format(R"json(
      {{"op": "compute", "work": "100 us * (1 + mod(rank, {0}))"}},
      {{"id": "r", "op": "recv", "from": "mod(rank - {1}, ranks)", "tag": "mod(rank - {1}, {0})", "blocking": false}},
      {{"id": "q", "op": "recv", "from": "mod(rank + 2, ranks)", "tag": 9, "blocking": false}},
      {{"op": "send", "to": "mod(rank + {1}, ranks)", "tag": "mod(rank, {0})", "bytes": "{2} kB * (1 + mod(rank, {0}))"}},
      {{"op": "alltoallv", "algorithm": "{3}", "bytes": "{2} kB * (mod(peer - rank, ranks) < 4) * (1 + mod(peer, {0}))"}},
      {{"op": "send", "to": "mod(rank - 2, ranks)", "tag": 9, "bytes": "3 kB"}},
      {{"op": "wait", "for": ["r", "q"]}})json",
                  period, reach, dice.pick({1, 300}), dice.pick({"direct", "pairwise", "scattered"}));
  return graph(
      "32", tasks,
      {"schedule.steps=3", fmt::format("job.ranks_per_node={}", dice.pick({1, 2})), "platform.mpi.eager_limit=8 kB",
       "platform.mpi.overhead=1 us", fmt::format("platform.mpi.progress={}", dice.pick({"async", "on-call"}))});
}

TEST(Irregular, PatternsFoldExactlyAndAreEmittedWhole) {
  for (unsigned seed = 0; seed < 24; ++seed) {
    const Scenario scenario = patterned_scenario(seed);
    const Json folded = run(scenario);
    const Json whole = run(scenario, unfolded);
    EXPECT_LE(folded["simulated"]["ranks"], 4) << seed;
    EXPECT_THAT(folded["time_s"], close_to(whole["time_s"], 1e-6)) << seed;
    EXPECT_THAT(folded["traffic"]["bytes"], close_to(whole["traffic"]["bytes"])) << seed;
    EXPECT_THAT(time_of({emit_scenario(scenario), "emitted"}), close_to(whole["time_s"], 1e-6)) << seed;
  }
}

}  // namespace
}  // namespace overlapsim::testing
