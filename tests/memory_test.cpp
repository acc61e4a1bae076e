#include "support.hpp"

namespace overlapsim::testing {
namespace {

/// Each rank of one node streams 1 GB.
double streaming_time(int ranks, const std::string& task_keys, const Settings& settings) {
  return time_of(graph(
      std::to_string(ranks), fmt::format(R"({{"op": "compute", "memory_traffic": "1 GB"{}}})", task_keys),
      overlaid({"platform.node.memory_bandwidth=40 GB/s", fmt::format("job.ranks_per_node={}", ranks)}, settings)));
}

std::string working_set(int megabytes) { return fmt::format(R"(, "working_set": "{} MB")", megabytes); }

TEST(Memory, OneCoreCannotDrawAllOfIt) {
  for (const int threads : {1, 2, 8}) {
    EXPECT_THAT(streaming_time(1, "", {"platform.node.core_bandwidth=10 GB/s", fmt::format("job.threads={}", threads)}),
                close_to(1 / std::min(40.0, 10.0 * threads)));
  }
}

TEST(Memory, ARankDrawsOnTheDomainsOfItsThreads) {
  EXPECT_THAT(streaming_time(1, "", {"platform.node.domains=2", "job.threads=4"}), close_to(1.0 / 20));
  EXPECT_THAT(streaming_time(1, "", {"platform.node.domains=2", "job.threads=8"}), close_to(1.0 / 40));
  // Two ranks lie in a domain each, however few their threads.
  EXPECT_THAT(streaming_time(2, "", {"platform.node.domains=2", "job.threads=1"}), close_to(1.0 / 20));
  EXPECT_THAT(streaming_time(4, R"(, "only": [0, 1])", {"platform.node.domains=2"}), close_to(2.0 / 20));
  EXPECT_THAT(streaming_time(4, R"(, "only": [0, 2])", {"platform.node.domains=2"}), close_to(1.0 / 20));
}

TEST(Memory, RanksThatDoNotDivideTheCoresStillSpreadOverAllDomains) {
  EXPECT_THAT(streaming_time(6, "", {"platform.node.domains=2"}), close_to(3.0 / 20));
  EXPECT_THAT(streaming_time(5, "", {"platform.node.domains=2"}), close_to(3.0 / 20));
}

TEST(Caches, ServeWhatFitsAndNothingOfTwiceTheirSize) {
  const Settings cache{R"(platform.node.caches=[{"size": "32 MB", "bandwidth": "400 GB/s", "cores": 8}])"};
  EXPECT_THAT(streaming_time(1, working_set(32), cache), close_to(1.0 / 400));
  // 24 of the 40 MB map to lines of their own.
  EXPECT_THAT(streaming_time(1, working_set(40), cache), close_to(0.4 / 40));
  EXPECT_THAT(streaming_time(1, working_set(64), cache), close_to(1.0 / 40));
  EXPECT_THAT(streaming_time(1, "", cache), close_to(1.0 / 40));
}

TEST(Caches, AreSharedByTheRanksOnTheirCores) {
  const Settings two{R"(platform.node.caches=[{"size": "32 MB", "bandwidth": "400 GB/s", "cores": 4}])"};
  EXPECT_THAT(streaming_time(1, working_set(64), two), close_to(1.0 / 800));
  EXPECT_THAT(streaming_time(4, working_set(16), two), close_to(2.0 / 400));
  EXPECT_THAT(streaming_time(4, working_set(32), two), close_to(4.0 / 40));
}

TEST(Caches, AThreadTakesItsHitsAndMissesInTurn) {
  const Settings node{
      R"(platform.node.caches=[{"size": "32 MB", "bandwidth": "400 GB/s", "cores": 8, "core_bandwidth": "20 GB/s"}])",
      "platform.node.core_bandwidth=5 GB/s", "job.threads=1"};
  EXPECT_THAT(streaming_time(1, working_set(40), node), close_to(0.6 / 20 + 0.4 / 5));
}

TEST(Caches, AFastMemoryKeepsAllThatItHasRoomFor) {
  const Settings fast{
      R"(platform.node.caches=[{"size": "100 MB", "bandwidth": "200 GB/s", "cores": 8, "fills_first": true}])"};
  EXPECT_THAT(streaming_time(1, "", fast), close_to(1.0 / 200));
  EXPECT_THAT(streaming_time(1, working_set(400), fast), close_to(0.75 / 40));
}

TEST(Threads, CostMoreToForkWithEachDoubling) {
  const Settings node{"platform.node.fork_join=10 us", "platform.node.fork_join_per_doubling=5 us"};
  EXPECT_THAT(time_of(graph("1", R"({"op": "compute", "work": "8 ms"})", node)), close_to(1e-3 + 10e-6 + 3 * 5e-6));
}

TEST(Threads, AreSlowerWhereARankSpansDomains) {
  const Settings node{"platform.node.domains=4", "platform.node.span_penalty=0.2"};
  const auto time_with = [&](int ranks, const Settings& more) {
    return time_of(graph(std::to_string(ranks), R"({"op": "compute", "work": "8 ms"})",
                         overlaid(overlaid(node, more), {fmt::format("job.ranks_per_node={}", ranks)})));
  };
  EXPECT_THAT(time_with(1, {}), close_to(1e-3 * (1 + 0.2 * 3 / 4)));
  EXPECT_THAT(time_with(2, {}), close_to(2e-3 * (1 + 0.2 / 2)));
  EXPECT_THAT(time_with(4, {}), close_to(4e-3));
  // A measured speed-up has the penalty in it.
  EXPECT_THAT(time_with(1, {"schedule.thread_scaling.8=4"}), close_to(2e-3));
}

}  // namespace
}  // namespace overlapsim::testing
