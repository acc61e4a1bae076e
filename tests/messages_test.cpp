#include "bundle/bundle.hpp"
#include "support.hpp"

namespace overlapsim::testing {
namespace {

std::string message(int from, int to, const std::string& bytes, const std::string& more = "") {
  return fmt::format(R"({{"id": "s{0}_{1}", "op": "send", "to": {1}, "bytes": "{2}", "only": [{0}] {3}}},
                        {{"id": "r{0}_{1}", "op": "recv", "from": {0}, "only": [{1}]}})",
                     from, to, bytes, more);
}

Settings line_of(int nodes, const Settings& more = {}) {
  return overlaid({"platform.network.topology=torus", fmt::format("platform.network.shape=[{}]", nodes),
                   "platform.network.wrap=false"},
                  more);
}

const std::string post_compute_wait = R"({"id": "x", "op": "exchange", "bytes": "1 MB", "blocking": false},
    {"id": "w", "op": "compute", "work": "24 ms"}, {"op": "wait", "for": ["x"]})";

TEST(Message, PaysOverheadLatencyHopsAndBytes) {
  const Settings costs{"platform.mpi.overhead=5 us", "platform.network.hop_latency=1 us"};
  EXPECT_THAT(time_of(graph("8", message(0, 6, "1 MB"), line_of(8, costs))),
              close_to(5e-6 + latency + 6e-6 + megabyte));
  EXPECT_THAT(time_of(graph("8", message(0, 6, "0 B"), line_of(8, overlaid(costs, {"platform.network.wrap=true"})))),
              close_to(5e-6 + latency + 2e-6));
}

TEST(Message, TakesTheLatencyAndBandwidthOfItsSize) {
  const Settings sizes{
      R"(platform.mpi.by_size=[{"from": "1 kB", "extra_latency": "3 us", "link_share": 0.5}, {"from": "1 MB"}])"};
  EXPECT_THAT(time_of(graph("2", message(0, 1, "999 B"), sizes)), close_to(latency + 999e-9));
  EXPECT_THAT(time_of(graph("2", message(0, 1, "1 kB"), sizes)), close_to(latency + 3e-6 + 2e-6));
  EXPECT_THAT(time_of(graph("2", message(0, 1, "1 MB"), sizes)), close_to(latency + megabyte));
}

TEST(Message, MovesAtTheSlowestAxisOfItsRoute) {
  const Settings mesh{"platform.network.topology=torus", "platform.network.shape=[2,2]",
                      R"(platform.network.axis_bandwidth=["4 GB/s","2 GB/s"])"};
  EXPECT_THAT(time_of(graph("4", message(0, 1, "4 MB"), mesh)), close_to(latency + megabyte));
  EXPECT_THAT(time_of(graph("4", message(0, 3, "4 MB"), mesh)), close_to(latency + 2 * megabyte));
}

TEST(Messages, ShareALinkFairlyAndLoseToCrowding) {
  const std::string two = message(0, 3, "3 MB") + "," + message(1, 2, "1 MB");
  const Json result = run(graph("4", two, line_of(4)));
  EXPECT_THAT(result["time_s"], close_to(latency + 4 * megabyte));
  EXPECT_THAT(stage(result, "r1_2")["time_s"], close_to(latency + 2 * megabyte));
  EXPECT_EQ(result["traffic"]["mean_hops"], 2);
  EXPECT_EQ(result["links"][0]["name"], "(1) to (2)");
  // While both move, the link delivers 1 - 0.4 (1 - 1/2).
  EXPECT_THAT(time_of(graph("4", two, line_of(4, {"platform.network.crowding_loss=0.4"}))),
              close_to(latency + (2 / 0.8 + 2) * megabyte));
}

TEST(Messages, BetweenOnePairOfNodesDoNotCrowdEachOther) {
  EXPECT_THAT(time_of(graph("4", message(0, 2, "1 MB") + "," + message(1, 3, "1 MB"),
                            {"job.ranks_per_node=2", "platform.network.crowding_loss=0.4"})),
              close_to(latency + 2 * megabyte));
}

TEST(Messages, ShareThePortOfTheirNode) {
  const std::string six =
      R"({"repeat": 6, "tasks": [{"id": "x", "op": "exchange", "axis": "(i - mod(i, 2)) / 2", "shift": "2 * mod(i, 2) - 1",
      "bytes": "1 MB", "blocking": false}]}, {"op": "wait", "for": "x"})";
  EXPECT_THAT(time_of(graph("[4,4,4]", six,
                            {"platform.network.topology=torus", "platform.network.shape=[4,4,4]",
                             "platform.network.injection_bandwidth=4 GB/s"})),
              close_to(latency + 1.5 * megabyte));
}

TEST(Messages, ShareTheNicsOfTheirNodeButGetOneAtMost) {
  const auto megabytes = [](int ranks_per_node, const std::string& network) {
    const Settings machine{"platform.network=" + network, "platform.network.link_bandwidth=1 GB/s",
                           "platform.network.nics=2", fmt::format("job.ranks_per_node={}", ranks_per_node)};
    const std::string across = R"({"op": "exchange", "shift": "ranks / 2", "bytes": "1 MB"})";
    return (time_of(graph(std::to_string(8 * ranks_per_node), across, machine)) - latency) / megabyte;
  };
  EXPECT_THAT(megabytes(1, R"({"nodes": 8})"), close_to(1));
  EXPECT_THAT(megabytes(6, R"({"nodes": 8})"), close_to(3));
  EXPECT_THAT(megabytes(6, R"({"down": [4, 2], "up": [2]})"), close_to(6));
  EXPECT_THAT(megabytes(6, R"({"groups": 1, "routers": [1], "nodes_per_router": 8})"), close_to(3));
  EXPECT_THAT(megabytes(6, R"({"groups": 1, "routers": [2], "nodes_per_router": 4})"), close_to(24));
  EXPECT_THAT(megabytes(6, R"({"shape": [4, 2], "axis_bandwidth": ["9 GB/s", "9 GB/s"]})"), close_to(3));
}

TEST(Messages, WithinANodeUseItsOwnFiguresAndMayDrawOnMemory) {
  const Settings node{"job.ranks_per_node=2", "platform.mpi.node_latency=1 us", "platform.mpi.node_bandwidth=4 GB/s",
                      "platform.node.memory_bandwidth=4 GB/s"};
  EXPECT_THAT(time_of(graph("2", message(0, 1, "4 MB"), node)), close_to(1e-6 + megabyte));
  EXPECT_THAT(time_of(graph("2", message(0, 1, "4 MB"), overlaid(node, {"platform.mpi.memory_traffic=2"}))),
              close_to(1e-6 + 4 * megabyte));
}

TEST(Message, IsEagerUpToTheLimit) {
  const std::string late_receiver = R"({"op": "compute", "work": "80 ms", "only": [1]},)" + message(0, 1, "1 MB");
  const Json eager = run(graph("2", late_receiver, {"platform.mpi.eager_limit=1 MB"}));
  EXPECT_EQ(stage(eager, "s0_1")["time_s"], 0);
  EXPECT_THAT(eager["time_s"], close_to(10e-3));
  EXPECT_THAT(time_of(graph("2", late_receiver, {"platform.mpi.eager_limit=999999 B"})),
              close_to(10e-3 + latency + megabyte));
}

TEST(Messages, MatchByTagAndThenInOrder) {
  const Json result = run(graph(
      "2", R"({"repeat": 3, "tasks": [{"id": "s", "op": "send", "to": 1, "bytes": "(i + 1) * 1 MB", "tag": "i == 2",
      "blocking": false, "only": [0]}]}, {"op": "wait", "for": "s"},
      {"id": "third", "op": "recv", "from": 0, "tag": 1, "only": [1]}, {"id": "first", "op": "recv", "from": 0, "only": [1]},
      {"id": "second", "op": "recv", "from": 0, "only": [1]})"));
  EXPECT_THAT(stage(result, "third")["time_s"], close_to(latency + 3 * megabyte));
  EXPECT_THAT(stage(result, "first")["time_s"], close_to(latency + megabyte));
}

TEST(Progress, OnCallMovesNothingBeforeTheWait) {
  const Json result = run(graph("2", post_compute_wait));
  EXPECT_THAT(result["time_s"], close_to(3e-3 + latency + megabyte));
  EXPECT_THAT(result["waiting_for_call_s"], close_to(3e-3));
  EXPECT_EQ(result["hidden_s"], 0);
  EXPECT_THAT(time_of(graph("2", post_compute_wait, {"schedule.tasks.w.only=[0]"})),
              close_to(3e-3 + latency + megabyte));
}

TEST(Progress, ComesFromTheHardwareAPollOrAThread) {
  const Json hidden = run(graph("2", post_compute_wait, {"platform.mpi.progress=async"}));
  EXPECT_THAT(hidden["time_s"], close_to(3e-3));
  EXPECT_THAT(hidden["hidden_s"], close_to(latency + megabyte));
  EXPECT_THAT(time_of(graph("2", post_compute_wait, {"schedule.tasks.w.poll_every=2.5 ms"})),
              close_to(2.5e-3 + latency + megabyte));
  EXPECT_THAT(time_of(graph("2", post_compute_wait, {"platform.mpi.progress=thread"})), close_to(24e-3 / 7));
}

TEST(Writes, ShareTheFileSystem) {
  const std::string write = R"({"id": "w", "op": "write", "bytes": "1 GB"})";
  const Settings storage{R"(platform.storage={"bandwidth": "4 GB/s", "node_bandwidth": "1 GB/s", "latency": "1 s"})",
                         "platform.node.memory_bandwidth=10 GB/s"};
  EXPECT_THAT(time_of(graph("2", write, storage)), close_to(2));
  EXPECT_THAT(time_of(graph("16", write, storage)), close_to(5));
  EXPECT_THAT(time_of(graph("16", write, overlaid(storage, {"schedule.tasks.w.store=memory"}))), close_to(0.1));
}

TEST(Faults, ATaskOfBytesAloneNeedsARate) {
  for (const auto& [task, key] : std::vector<std::pair<std::string, std::string>>{
           {R"("op": "write", "bytes": "1 GB")", "storage.bandwidth"},
           {R"("op": "write", "bytes": "1 GB", "store": "memory")", "node.memory_bandwidth"},
           {R"("op": "compute", "memory_traffic": "1 GB")", "node.memory_bandwidth"}}) {
    const Scenario scenario = graph("1", R"({"id": "dump", )" + task + "}");
    EXPECT_THAT(refusal(scenario), AllOf(HasSubstr("dump"), HasSubstr(key)));
    EXPECT_THAT(time_of(with_settings(scenario, {"platform." + key + "=2 GB/s"})), close_to(0.5));
    for (const std::string& name : bundled_names("platforms")) {
      EXPECT_GT(time_of(with_settings(scenario, {"platform=" + name})), 5e-4) << name;
    }
  }
  EXPECT_THAT(time_of(graph("1", R"({"op": "compute", "work": "8 s", "memory_traffic": "1 GB"})")), close_to(1));
}

TEST(Faults, NameTheirTasksAndRanks) {
  const std::vector<std::pair<std::string, std::vector<std::string>>> cases{
      {R"({"id": "a", "op": "send", "to": 1, "bytes": "1 B", "only": [0]}, {"id": "b", "op": "send", "to": 0, "bytes": "1 B", "only": [1]})",
       {"deadlock", R"("a" (send to rank 1) on rank 0)", R"("b")"}},
      {R"({"id": "lonely", "op": "barrier", "only": [1]})", {"deadlock", "lonely", "rank 1"}},
      {R"({"id": "hen", "op": "barrier", "after": ["egg"]}, {"id": "egg", "op": "barrier"})", {"cycle", "hen", "egg"}},
      {R"({"id": "lost", "op": "barrier", "blocking": false})", {"lost", "nothing waits"}},
      {R"({"id": "a", "op": "barrier", "after": ["ghost"]})", {"schedule.tasks.a.after", "ghost"}},
      {R"({"id": "twin", "op": "barrier"}, {"id": "twin", "op": "barrier"})", {"two tasks", "twin"}},
      {R"({"id": "stray", "op": "send", "to": 9, "bytes": "1 B"})", {"stray", "no rank 9"}},
      {R"({"id": "a", "op": "compute", "wrok": "1 s"})", {"wrok", R"(Did you mean "work")"}},
      {R"({"id": "a", "op": "barrier", "only": [0]}, {"id": "b", "op": "bcast", "bytes": "1 B", "only": [1]})",
       {R"("a")", R"("b")", "differs"}},
      {R"({"op": "send", "to": 1, "bytes": "2 B", "only": [0]}, {"id": "small", "op": "recv", "from": 0, "bytes": "1 B", "only": [1]})",
       {"small", "room"}}};
  for (const auto& [tasks, words] : cases) {
    const std::string said = refusal(graph("2", tasks));
    for (const std::string& word : words) EXPECT_THAT(said, HasSubstr(word));
  }
  EXPECT_THAT(refusal(graph("2", R"({"id": "unheard", "op": "send", "to": 1, "bytes": "1 B", "only": [0]})",
                            {"platform.mpi.eager_limit=1 kB"})),
              AllOf(HasSubstr("nothing receives"), HasSubstr("unheard")));
}

}  // namespace
}  // namespace overlapsim::testing
