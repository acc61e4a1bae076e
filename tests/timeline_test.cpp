#include <map>
#include <numeric>
#include <set>

#include "report/trace.hpp"
#include "support.hpp"

namespace overlapsim::testing {
namespace {

Json timeline_of(const Scenario& scenario, const std::vector<int>& ranks) {
  return run(scenario, {.recording = {ranks, 1}})["timeline"];
}

std::multiset<std::pair<int, int>> arrows(const Json& timeline) {
  std::multiset<std::pair<int, int>> found;
  for (const Json& message : timeline["messages"]) {
    for (const int receiver : message["to"]) found.emplace(message["rank"], receiver);
  }
  return found;
}

TEST(Timelines, ShowTheMessagesThatACollectiveSendsSingly) {
  for (const char* collective :
       {R"("op": "alltoall", "algorithm": "direct")", R"("op": "alltoall", "algorithm": "pairwise")",
        R"("op": "alltoall", "algorithm": "bruck")", R"("op": "alltoall", "algorithm": "torus")",
        R"("op": "allreduce", "algorithm": "recursive-doubling")", R"("op": "allgather", "algorithm": "ring")",
        R"("op": "bcast", "algorithm": "binomial")"}) {
    for (const int size : {6, 8}) {
      const Scenario scenario =
          graph(fmt::format("[2,{}]", size), fmt::format(R"({{{}, "axes": [1], "bytes": "1 kB"}})", collective));
      std::vector<int> all(2 * size);
      std::iota(all.begin(), all.end(), 0);
      EXPECT_EQ(arrows(timeline_of(scenario, all)),
                arrows(timeline_of(with_settings(scenario, {"job.collectives=messages"}), all)))
          << collective << size;
    }
  }
}

TEST(Timelines, ShowALeafOfABroadcastSendingNothing) {
  const Json timeline = timeline_of(graph("8", R"({"op": "bcast", "algorithm": "binomial", "bytes": "1 kB"})"), {0, 7});
  EXPECT_THAT(arrows(timeline), ::testing::ElementsAre(std::pair(0, 1), std::pair(0, 2), std::pair(0, 4)));
  EXPECT_EQ(timeline["messages"].size(), 3U);
}

TEST(Traces, HaveNoSlicesThatOverlapInWholeNanoseconds) {
  const Json trace = Json::parse(json_text(chrome_trace(timeline_of(load_scenario("gkv-fx10"), {0, 1}))));
  for (const auto to_whole :
       {+[](double time) { return std::trunc(time); }, +[](double time) { return std::round(time); }}) {
    std::map<std::pair<int, int>, std::multimap<double, double>> lanes;
    for (const Json& event : trace["traceEvents"]) {
      if (event["ph"] != "X") continue;
      lanes[{event["pid"], event["tid"]}].emplace(to_whole(1000 * event["ts"].get<double>()),
                                                  to_whole(1000 * event["dur"].get<double>()));
    }
    int touching = 0;
    for (const auto& lane : lanes) {
      double end = 0;
      for (const auto& [start, duration] : lane.second) {
        ASSERT_GE(start, end);
        touching += start == end ? 1 : 0;
        end = start + duration;
      }
    }
    EXPECT_GT(touching, 1000);
  }
}

}  // namespace
}  // namespace overlapsim::testing
