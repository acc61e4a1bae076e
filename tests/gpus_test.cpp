#include <random>

#include "random_scenarios.hpp"
#include "scenario/emit.hpp"

namespace overlapsim::testing {
namespace {

constexpr double launch = 5e-6;

Settings with_gpus(Settings settings = {}) {
  settings.insert(settings.begin(), R"(platform.node.gpus={"count": 2, "speed": "1 Tflop/s", "memory": "1 GB",
      "memory_bandwidth": "1 TB/s", "launch": "5 us", "host_bandwidth": "10 GB/s", "link_bandwidth": "100 GB/s"})");
  return settings;
}

std::string kernel(const std::string& id, double milliseconds, const std::string& more = R"("stream": 0)") {
  return fmt::format(R"({{"id": "{}", "op": "compute", "on": "gpu", "work": "{} ms", {}}},)", id, milliseconds, more);
}

/// The time at which `stream` is empty, marked by a second of work on the host.
double end_of_stream(int stream, const std::string& tasks, const Settings& settings = {}) {
  const std::string mark = R"({"op": "compute", "on": "master", "work": "1 s"})";
  const std::string all = fmt::format(R"({} {{"op": "sync", "stream": {}}}, {})", tasks, stream, mark);
  return time_of(graph("1", all, with_gpus(settings))) - 1;
}

TEST(Gpus, AStreamRunsInOrderBehindItsLaunches) {
  EXPECT_THAT(end_of_stream(0, kernel("a", 2) + kernel("b", 3)), close_to(launch + 5e-3));
  EXPECT_THAT(end_of_stream(0, kernel("a", 0.001) + kernel("b", 0.001)), close_to(2 * launch + 1e-6, 1e-6));
  EXPECT_THAT(end_of_stream(0, kernel("a", 2) + kernel("b", 3),
                            {"platform.node.gpus.start_latency=2 us", "platform.node.gpus.sync_latency=7 us"}),
              close_to(launch + 5e-3 + 2 * 2e-6 + 7e-6));
}

TEST(Gpus, StreamsShareTheDeviceButForThoseOfHighPriority) {
  const Settings free{"platform.node.gpus.launch=0 s"};
  const std::string shared = kernel("long", 4) + kernel("short", 1, R"("stream": 1)");
  EXPECT_THAT(end_of_stream(1, shared, free), close_to(2e-3));
  EXPECT_THAT(end_of_stream(0, shared, free), close_to(5e-3));
  const std::string urgent = kernel("long", 4) + kernel("short", 1, R"("stream": 1, "high_priority": true)");
  EXPECT_THAT(end_of_stream(1, urgent, free), close_to(1e-3));
  EXPECT_THAT(end_of_stream(0, urgent, free), close_to(5e-3));
}

TEST(Gpus, ACopyRunsBesideAKernelUnlessItWaitsForIt) {
  const auto tasks = [](const char* events) {
    return kernel("a", 4) + R"({"op": "copy", "direction": "to-host", "bytes": "10 MB", "stream": 1, "waits_for": )" +
           events + "},";
  };
  EXPECT_THAT(end_of_stream(1, tasks("[]")), close_to(2 * launch + 1e-3));
  EXPECT_THAT(end_of_stream(1, tasks(R"(["a"])")), close_to(launch + 4e-3 + 1e-3));
}

TEST(Gpus, AFullQueueHoldsTheMaster) {
  const std::string tasks = kernel("a", 1) + kernel("b", 1) + kernel("c", 1);
  const Settings settings{"platform.node.gpus.launch=0 s", "platform.node.gpus.queue=1"};
  EXPECT_THAT(end_of_stream(1, tasks, settings), close_to(2e-3));
}

TEST(Gpus, RanksTakeThemInTurn) {
  const std::string tasks = kernel("a", 3) + R"({"op": "sync"})";
  for (const int ranks : {2, 3, 6}) {
    EXPECT_THAT(time_of(graph(std::to_string(ranks), tasks, with_gpus({fmt::format("job.ranks_per_node={}", ranks)}))),
                close_to(launch + 3e-3 * std::ceil(ranks / 2.0)));
  }
}

TEST(Gpus, MessagesWithinANodeTakeTheirLinksOrPassThroughTheHost) {
  const std::string exchange = R"({"op": "exchange", "bytes": "100 MB", "buffer": "gpu"})";
  const Settings node{"job.ranks_per_node=2", "platform.mpi.node_latency=0 s"};
  const Scenario aware = graph("2", exchange, with_gpus(node));
  EXPECT_THAT(time_of(aware), close_to(100e6 / 100e9));
  EXPECT_THAT(time_of(with_settings(aware, {"platform.mpi.gpu_aware=false"})), close_to(100e6 / 10e9));
}

TEST(Gpus, ALibraryThatStagesPaysForACopyAtEachEnd) {
  const std::string exchange = R"({"op": "exchange", "bytes": "1 MB", "buffer": "gpu"})";
  const Scenario aware = graph("2", exchange, with_gpus({"platform.node.gpus.copy_latency=10 us"}));
  EXPECT_THAT(time_of(aware), close_to(latency + megabyte));
  EXPECT_THAT(time_of(with_settings(aware, {"platform.mpi.gpu_aware=false"})), close_to(latency + 20e-6 + megabyte));
}

TEST(Gpus, AMessageBetweenAGpuAndTheHostTakesTheirLink) {
  for (const auto& [from, to] : {std::pair{"gpu", "host"}, {"host", "gpu"}}) {
    const std::string tasks = fmt::format(R"({{"op": "send", "to": 1, "only": [0], "bytes": "100 MB", "buffer": "{}"}},
                                             {{"op": "recv", "from": 0, "only": [1], "buffer": "{}"}})",
                                          from, to);
    const Settings node{"job.ranks_per_node=2", "platform.mpi.node_latency=0 s"};
    EXPECT_THAT(time_of(graph("2", tasks, with_gpus(node))), close_to(100e6 / 10e9)) << from;
  }
}

TEST(Gpus, StepsAreNotSkippedWhileAStreamOfLowPriorityFallsBehind) {
  const std::string tasks = kernel("urgent", 0.03, R"("high_priority": true)") +
                            R"({"op": "compute", "on": "gpu", "work": "0.1 ms", "stream": 1})";
  // The GPU is never idle after the first launch.
  EXPECT_THAT(time_of(graph("1", tasks, with_gpus({"schedule.steps=10000"}))), close_to(launch + 10000 * 130e-6, 1e-6));
}

TEST(Gpus, ShortcutsKeepTheTimesOfStreamsThatAreNeverSynced) {
  std::mt19937 random(19);
  for (int trial = 0; trial < 200; ++trial) {
    std::string tasks;
    for (unsigned count = 2 + random() % 3; count > 0; --count) {
      const unsigned stream = random() % 3;
      const unsigned every = random() % 4 == 0 ? 3 : 1;
      tasks += kernel(fmt::format("k{}", count), 0.01 * static_cast<double>(1 + random() % 10),
                      fmt::format(R"("stream": {}, "high_priority": {}, "every": {})", stream, stream == 0, every));
    }
    const std::string queue = fmt::format("platform.node.gpus.queue={}", 8 << random() % 4);
    const Scenario scenario = graph("1", tasks + R"({"op": "compute", "on": "master", "work": "10 us"})",
                                    with_gpus({"schedule.steps=600", queue}));
    EXPECT_THAT(time_of(scenario), close_to(run(scenario, {.method = {.shortcuts = false}})["time_s"], 1e-6)) << tasks;
  }
}

TEST(Gpus, RanksShareTheNodesPort) {
  const std::string exchange = R"({"op": "exchange", "shift": 2, "bytes": "1 MB", "buffer": "gpu"})";
  EXPECT_THAT(time_of(graph("4", exchange, with_gpus({"job.ranks_per_node=2", "platform.mpi.gpu_latency=3 us"}))),
              close_to(latency + 3e-6 + 2 * megabyte));
}

TEST(Gpus, ABufferOnTheGpuAddsToTheOverheadOfEachMessage) {
  const auto seconds = [](const char* bytes, const char* buffer, bool is_aware, const char* pace) {
    const std::string alltoall =
        fmt::format(R"({{"op": "alltoall", "algorithm": "direct", "bytes": "{}", "buffer": "{}"}})", bytes, buffer);
    return time_of(graph("5", alltoall,
                         with_gpus({"platform.mpi.eager_limit=10 B", "platform.mpi.gpu_overhead=50 us",
                                    "platform.node.gpus.copy_latency=10 us", "platform.mpi.progress=async",
                                    fmt::format("platform.mpi.gpu_aware={}", is_aware), pace})));
  };
  // Each rank posts four messages. The last then needs the latency, and the copies that its sender has not made.
  for (const char* pace : {"job.collectives=in-step", "job.collectives=messages"}) {
    SCOPED_TRACE(pace);
    EXPECT_THAT(seconds("20 B", "host", true, pace), close_to(latency + 4 * 20e-9));
    EXPECT_THAT(seconds("20 B", "gpu", true, pace), close_to(4 * 50e-6 + latency + 20e-9));
    EXPECT_THAT(seconds("20 B", "gpu", false, pace), close_to(4 * 50e-6 + latency + 2 * 10e-6 + 20e-9));
    EXPECT_THAT(seconds("8 B", "gpu", true, pace), close_to(latency + 4 * 8e-9));
    EXPECT_THAT(seconds("8 B", "gpu", false, pace), close_to(4 * 10e-6 + latency + 10e-6 + 8e-9));
  }
}

TEST(Gpus, OnlyTheMessagesPastTheirOwnEagerLimitPayTheOverhead) {
  const std::string alltoall = R"({"op": "alltoall", "algorithm": "direct", "bytes": "8 B", "buffer": "gpu"})";
  const auto seconds = [&](const char* pace) {
    return time_of(graph("8", alltoall,
                         with_gpus({"job.ranks_per_node=2", "platform.mpi.eager_limit=10 B",
                                    "platform.mpi.node_eager_limit=4 B", "platform.mpi.gpu_overhead=1 s", pace})));
  };
  // Of a rank's seven partners, one is on its node. One by one, later messages also wait while that one's is received.
  EXPECT_THAT(seconds("job.collectives=in-step"), close_to(1, 1e-4));
  EXPECT_THAT(seconds("job.collectives=messages"), close_to(2, 1e-4));
}

TEST(Gpus, ARingGoesAtThePaceOfItsDearestOverhead) {
  const std::string ring = R"({"op": "allgather", "algorithm": "ring", "bytes": "8 B", "buffer": "gpu"})";
  for (const char* pace : {"job.collectives=in-step", "job.collectives=messages"}) {
    for (const char* limit : {"platform.mpi.eager_limit=4 B", "platform.mpi.node_eager_limit=4 B"}) {
      const Settings settings{"job.ranks_per_node=2",
                              "platform.mpi.eager_limit=10 B",
                              "platform.mpi.node_eager_limit=10 B",
                              "platform.mpi.gpu_overhead=1 s",
                              limit,
                              pace};
      EXPECT_THAT(time_of(graph("8", ring, with_gpus(settings))), close_to(7, 1e-4)) << pace << limit;
    }
  }
}

TEST(Gpus, AnEagerMessageFromTheHostNeedsNoCopyAtAGpu) {
  const std::string tasks = R"({"repeat": 4, "tasks": [{"op": "send", "to": 1, "bytes": "0 B", "only": [0]},
      {"op": "recv", "from": 0, "buffer": "gpu", "only": [1]}]})";
  const Settings staged{"platform.mpi.eager_limit=10 B", "platform.mpi.gpu_aware=false",
                        "platform.node.gpus.copy_latency=10 us"};
  EXPECT_THAT(time_of(graph("2", tasks, with_gpus(staged))), close_to(latency));
}

TEST(Gpus, AMessageAloneTakesTwoCopiesThroughTheHostAtAnySize) {
  for (const double bytes : {8, 20}) {
    const std::string exchange =
        fmt::format(R"({{"op": "exchange", "shift": 1, "bytes": "{} B", "buffer": "gpu"}})", bytes);
    const Settings staged{"platform.mpi.eager_limit=10 B", "platform.mpi.gpu_aware=false",
                          "platform.node.gpus.copy_latency=10 us"};
    EXPECT_THAT(time_of(graph("2", exchange, with_gpus(staged))), close_to(2 * 10e-6 + latency + bytes * 1e-9));
  }
}

TEST(Gpus, AnAlltoallWithinANodeTakesAsLongInStepAsByMessages) {
  const std::string alltoall = R"({"op": "alltoall", "algorithm": "pairwise", "bytes": "100 MB", "buffer": "gpu"})";
  for (const char* pace : {"job.collectives=in-step", "job.collectives=messages"}) {
    const Settings node{"platform.node.gpus.count=4", "job.ranks_per_node=4", "platform.mpi.node_latency=0 s", pace};
    EXPECT_THAT(time_of(graph("4", alltoall, with_gpus(node))), close_to(3 * 100e6 / 100e9)) << pace;
  }
}

Scenario halo(const Settings& settings = {}) {
  return on_plain_machine(R"({"kind": "stencil", "device": "gpu", "split": [2, 2, 2], "cells": [100, 100, 100],
                              "bytes_per_cell": "8 B", "cell_flops": "10000 flop", "efficiency": 1})",
                          with_gpus(settings));
}

TEST(Gpus, APortedHaloHidesItsMessagesBehindTheInterior) {
  const double sweep = 1e6 * 1e4 / 1e12;
  const Json blocking = run(halo({"schedule.scheme=blocking"}));
  const double transfers = blocking["traffic"]["bytes"].get<double>() / 8 / 1e6 * megabyte;
  EXPECT_THAT(blocking["time_s"], close_to(sweep + transfers, 0.01));
  const Json overlapped = run(halo({"schedule.scheme=halo-thread"}));
  EXPECT_THAT(overlapped["time_s"], close_to(sweep, 0.01));
  EXPECT_THAT(overlapped["hidden_s"], close_to(transfers, 0.1));
}

TEST(Gpus, ATransposeByPeerMovesTheSameDataAndHidesItsPacking) {
  const Scenario plain = on_plain_machine(
      R"({"kind": "fft3d", "device": "gpu", "grid": 256, "decomposition": "slab", "alltoall": "pairwise"})",
      with_gpus({"job.nodes=4", "platform.node.gpus.memory_bandwidth=10 GB/s"}));
  const Json whole = run(plain);
  const Json by_peer = run(with_settings(plain, {"schedule.overlap=by-peer"}));
  const double block = 16.0 * 256 * 256 * 256 / 4 / 4;
  EXPECT_THAT(by_peer["traffic"]["bytes"], close_to(4 * 3 * block));
  EXPECT_THAT(by_peer["flops"], close_to(whole["flops"]));
  // Three of its four packings, and two of its four unpackings, go beside a send. Each reads and writes a block.
  EXPECT_THAT(whole["time_s"].get<double>() - by_peer["time_s"].get<double>(), close_to(5 * 2 * block / 10e9, 0.02));
}

TEST(Gpus, WhatCannotRunIsRefused) {
  EXPECT_THAT(refusal(halo({"schedule.cells=[1000,1000,1000]"})), HasSubstr("node.gpus.memory is 1 GB"));
  EXPECT_THAT(refusal(halo({"platform.node.gpus=null"})), HasSubstr("needs a GPU"));
  EXPECT_THAT(refusal(graph("1", R"({"op": "compute", "work": "1 ms", "stream": 1})", with_gpus())),
              HasSubstr("is for a kernel"));
}

TEST(Gpus, RandomPortsAddUpAndSurviveShortcutsAndEmit) {
  int ported = 0;
  int shortened = 0;
  for (unsigned seed = 7000; seed < 7120; ++seed) {
    const Settings settings{"schedule.device=gpu", fmt::format("platform.mpi.gpu_aware={}", seed % 3 != 0),
                            fmt::format("platform.mpi.gpu_overhead={} us", seed % 2 * 7),
                            fmt::format("platform.node.gpus.copy_latency={} us", seed % 5)};
    const Scenario scenario = with_settings(random_scenario(seed, false), with_gpus(settings));
    if (!refusal([&] { prepare(scenario); }).empty()) continue;
    SCOPED_TRACE(fmt::format("seed {}: {}", seed, json_text(scenario.document)));
    ++ported;
    const Json quick = run(scenario);
    const Json full = run(scenario, {.method = {.shortcuts = false}, .recording = {.critical_path = true}});
    shortened += quick["simulated"] != full["simulated"] ? 1 : 0;
    EXPECT_THAT(quick["time_s"], close_to(full["time_s"], 1e-6));
    double parts = 0;
    for (const char* key : {"compute_s", "exposed_s", "communication_thread_s", "idle_s"}) {
      parts += quick[key].get<double>();
      EXPECT_NEAR(quick[key].get<double>(), full[key].get<double>(), 1e-6 * full["time_s"].get<double>()) << key;
    }
    EXPECT_THAT(parts, close_to(quick["time_s"]));
    double path = 0;
    for (const Json& row : full["tasks"]) path += row.value("critical_s", 0.0);
    EXPECT_THAT(path, close_to(full["time_s"]));
    const Scenario emitted{parse_json(scenario_text(emit_scenario(scenario), {}), "emitted"), "emitted"};
    EXPECT_THAT(time_of(emitted), close_to(quick["time_s"], 1e-6));
  }
  EXPECT_GT(ported, 60);
  EXPECT_GT(shortened, 30);
}

}  // namespace
}  // namespace overlapsim::testing
