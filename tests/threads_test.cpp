#include <queue>

#include "support.hpp"

namespace overlapsim::testing {
namespace {

constexpr double exchange_time = latency + megabyte;

Scenario beside_exchange(const std::string& loop, const Settings& settings = {}) {
  return graph("2", R"({"op": "exchange", "bytes": "1 MB"}, {"id": "w", "op": "compute", "after": [], )" + loop + "}",
               settings);
}

TEST(Threads, FollowMaeyamasEquation7) {
  const Json hidden = run(beside_exchange(R"("work": "16 ms")"));
  EXPECT_THAT(hidden["time_s"], close_to(2e-3 + exchange_time / 8));
  EXPECT_THAT(hidden["compute_s"], close_to(2e-3));
  EXPECT_THAT(hidden["communication_thread_s"], close_to(exchange_time / 8));
  EXPECT_THAT(hidden["hidden_s"], close_to(exchange_time));
  const Json exposed = run(beside_exchange(R"("work": "3.5 ms")"));
  EXPECT_THAT(exposed["time_s"], close_to(exchange_time));
  EXPECT_THAT(exposed["exposed_s"], close_to(exchange_time - 0.5e-3));
  EXPECT_THAT(time_of(beside_exchange(R"("work": "2 ms")", {"job.threads=1"})), close_to(exchange_time + 2e-3));
}

TEST(Threads, TheMasterJoinsNoWorkersTask) {
  const Json result = run(beside_exchange(R"("work": "14 ms", "on": "workers")"));
  EXPECT_THAT(result["time_s"], close_to(2e-3));
  EXPECT_THAT(result["idle_s"], close_to((2e-3 - exchange_time) / 8));
  EXPECT_THAT(refusal(beside_exchange(R"("work": "1 ms", "on": "workers")", {"job.threads=1"})), HasSubstr("threads"));
}

TEST(Threads, TakeReadyTasksInListedOrder) {
  // The master starts b alone, and the workers join it after a.
  const Json result = run(graph("1", R"({"id": "a", "op": "compute", "work": "7 ms", "on": "workers"},
      {"id": "b", "op": "compute", "work": "9 ms", "after": []}, {"id": "c", "op": "compute", "flops": "8 Mflop", "after": []})"));
  EXPECT_THAT(stage(result, "b")["time_s"], close_to(2e-3));
  EXPECT_THAT(result["time_s"], close_to(3e-3));
}

TEST(Threads, ScaleAsTheCodeDoesAndPayForRegions) {
  const Scenario scenario =
      graph("1", R"({"op": "compute", "work": "30 ms"})", {R"(schedule.thread_scaling={"4": 4, "8": 6})"});
  EXPECT_THAT(time_of(with_settings(scenario, {"job.threads=6"})), close_to(6e-3));
  EXPECT_THAT(time_of(with_settings(scenario, {"platform.node.fork_join=1 ms"})), close_to(6e-3));
  EXPECT_THAT(time_of(with_settings(scenario, {"platform.node.fork_join=1 ms", "job.threads=1"})), close_to(30e-3));
}

TEST(Threads, TakeWholeChunksAsADynamicLoopDoes) {
  EXPECT_THAT(time_of(beside_exchange(R"("work": "64 ms", "chunks": 64, "on": "workers")")), close_to(10e-3));
  Dice dice(3);
  for (int trial = 0; trial < 30; ++trial) {
    const int threads = dice.between(2, 8);
    const int chunks = dice.between(1, 40);
    const double each = dice.real(0.05e-3, 1.5e-3);
    std::priority_queue<double, std::vector<double>, std::greater<>> free_at(std::greater<>(),
                                                                             std::vector<double>(threads - 1));
    free_at.push(exchange_time);
    double end = exchange_time;
    for (int chunk = 0; chunk < chunks; ++chunk) {
      end = std::max(end, free_at.top() + each);
      free_at.push(free_at.top() + each);
      free_at.pop();
    }
    const Json result = run(beside_exchange(fmt::format(R"("work": "{} s", "chunks": {})", each * chunks, chunks),
                                            {fmt::format("job.threads={}", threads)}));
    EXPECT_THAT(result["time_s"], close_to(end)) << trial;
    EXPECT_THAT(result["compute_s"], close_to(each * chunks / threads)) << trial;
  }
}

TEST(Memory, IsSharedByTheThreadsOfANode) {
  const Settings memory{"platform.node.memory_bandwidth=40 GB/s", "job.ranks_per_node=2"};
  const std::string streaming = R"({"id": "w", "op": "compute", "work": "10 ms", "memory_traffic": "4 GB"})";
  EXPECT_THAT(time_of(graph("2", streaming, memory)), close_to(0.2));
  EXPECT_THAT(time_of(graph("2", streaming, overlaid(memory, {"schedule.tasks.w.work=4 s"}))), close_to(1));
  // One thread beside four gets a fifth, until the four are done.
  const Json result =
      run(graph("2", R"({"id": "one", "op": "compute", "memory_traffic": "4 GB", "on": "master", "only": [0]},
      {"id": "four", "op": "compute", "memory_traffic": "4 GB", "only": [1]})",
                memory));
  EXPECT_THAT(stage(result, "four")["time_s"], close_to(4.0 / 32));
  EXPECT_THAT(result["time_s"], close_to(0.2));
}

TEST(Steps, HaveNoBarrierAndRunTasksEveryKth) {
  EXPECT_THAT(time_of(graph("2", R"({"op": "compute", "work": "8 ms", "only": [0], "every": 2},
      {"op": "compute", "work": "8 ms", "only": [1], "every": 2, "phase": 1})",
                            {"schedule.steps=101"})),
              close_to(51e-3));
}

TEST(Steps, AreOneWholeCycleUnlessTheyAreGiven) {
  const std::string tasks = R"({"op": "compute", "work": "8 ms"}, {"op": "compute", "work": "800 ms", "every": 100},
      {"op": "compute", "work": "48 ms", "every": 6, "phase": 5})";
  const Json result = run(graph("1", tasks));
  EXPECT_EQ(result["steps"], 300);
  EXPECT_THAT(result["time_per_step_s"], close_to(3e-3));
  EXPECT_TRUE(result["notes"].empty());
  EXPECT_THAT(run(graph("1", tasks, {"schedule.steps=6"}))["notes"].at(0).get<std::string>(), HasSubstr("every 100"));
  EXPECT_THAT(refusal(graph("1", R"({"op": "barrier", "every": 99991}, {"op": "barrier", "every": 99989})")),
              HasSubstr("steps"));
  EXPECT_EQ(run(on_plain_machine(R"({"kind": "pf3d", "split": [2, 2, 1], "cells": [8, 8, 1]})"))["steps"], 50);
  EXPECT_EQ(run(on_plain_machine(R"({"kind": "stencil", "split": [2], "cells": 9, "bytes_per_cell": "1 B",
      "cell_work": "1 ns", "depth": 6, "stages": 2})"))["steps"],
            3);
}

TEST(Loops, LetATurnFollowAnEarlierOne) {
  // Two stages in a pipeline: one fill, then four turns of the slower.
  EXPECT_THAT(time_of(graph("1", R"({"repeat": 4, "tasks": [
      {"id": "make", "op": "compute", "work": "1 ms", "on": "master", "after": ["make[i-1]"]},
      {"id": "use", "op": "compute", "work": "14 ms", "on": "workers", "after": ["make"]}]},
      {"op": "compute", "work": "8 ms", "after": ["use"]})")),
              close_to(1e-3 + 4 * 2e-3 + 1e-3));
}

TEST(Loops, CanChooseRanksByTheirIndex) {
  const std::string turns =
      R"({"repeat": 3, "index": "k", "tasks": [{"op": "compute", "work": "8 ms", "only": "rank == k"}]})";
  EXPECT_THAT(time_of(graph("3", turns)), close_to(1e-3));
  EXPECT_THAT(refusal(graph("3", R"({"repeat": 3, "index": "x", "tasks": [{"op": "barrier", "only": "rank == x"}]})")),
              HasSubstr("rename"));
}

TEST(Conditions, KeepTheOrderThatRunsThroughATaskLeftOut) {
  EXPECT_THAT(
      time_of(graph(
          "2", R"({"op": "exchange", "bytes": "1 MB"}, {"id": "unpack", "op": "compute", "work": "1 s", "if": false},
      {"op": "compute", "work": "8 ms", "after": ["unpack"]})")),
      close_to(exchange_time + 1e-3));
}

const std::string one_second = R"({"op": "compute", "work": "1 s", "on": "master"})";

TEST(Noise, JitterIsUniformAndABarrierWaitsForTheWorst) {
  const Settings jitter{"job.noise.jitter=10%", "schedule.steps=400", "platform.mpi.latency=0 s"};
  EXPECT_THAT(run(graph("64", one_second, jitter))["compute_s"].get<double>() * 8, close_to(400 * 1.05, 1e-3));
  // The largest of n uniform draws has the mean n / (n + 1).
  EXPECT_THAT(time_of(graph("9", one_second + R"(, {"op": "barrier"})", jitter)), close_to(400 * 1.09, 2e-3));
}

TEST(Noise, DependsOnTheSeedAndNotOnTheOrderOfEvents) {
  const auto compute = [](const Settings& settings) {
    return run(graph("8", one_second + R"(, {"op": "exchange", "bytes": "9 MB"})",
                     overlaid({"job.noise.jitter=0.5", "schedule.steps=5"}, settings)))["compute_s"]
        .get<double>();
  };
  EXPECT_THAT(compute({"platform.network.link_bandwidth=3 MB/s"}), close_to(compute({}), 1e-12));
  EXPECT_NE(compute({"job.noise.seed=2"}), compute({}));
}

TEST(Noise, ANodesSpeedIsDrawnOnce) {
  const double once = time_of(graph("64", one_second, {"job.noise.node_spread=0.2"}));
  EXPECT_THAT(once, AllOf(::testing::Gt(1.15), ::testing::Lt(1.2)));
  EXPECT_THAT(time_of(graph("64", one_second, {"job.noise.node_spread=0.2", "schedule.steps=50"})),
              close_to(50 * once));
}

TEST(Noise, DetoursComeAtTheirMeanRate) {
  for (const double every : {4.0, 1e-3}) {
    const Json result =
        run(graph("64", R"({"id": "w", "op": "compute", "work": "1 s", "on": "master"})",
                  {fmt::format(R"(job.noise.detours={{"every": "{} s", "length": "{} s"}})", every, every / 10),
                   "schedule.steps=200"}));
    EXPECT_THAT(stage(result, "w")["time_per_step_s"], close_to(1.1, 5e-3));
  }
}

}  // namespace
}  // namespace overlapsim::testing
