#include <cmath>

#include "scenario/simulation.hpp"
#include "support.hpp"

namespace overlapsim::testing {
namespace {

/// The stages of each parallel region of the first Runge-Kutta stage, as "tr_xy1 if_x2".
std::vector<std::string> table_rows(const std::string& overlap, int points) {
  const Graph graph =
      prepare(on_plain_machine(fmt::format(
                  R"({{"kind": "gkv", "grid": [64, 64, 4, 4, {}], "split": [4, 1, 1, 1], "overlap": "{}"}})", points,
                  overlap)))
          .schedule.graph;
  std::map<std::string, int> seen;
  std::vector<std::set<std::string>> rows;
  std::vector<int> row_start{-1};
  const Program& program = graph.programs.front();
  for (std::size_t index = 0; index < program.size() / 4; ++index) {
    const Task& task = program[index];
    if ((!task.is<Compute>() || task.as<Compute>().opens_region) && task.after != row_start &&
        (index == 0 || task.is<Compute>() || program[index - 1].is<Compute>() ||
         program[index - 1].stage != task.stage)) {
      rows.emplace_back();
      row_start = task.after;
    }
    const std::string name = graph.stages[task.stage];
    if (name != "in" && name != "out")
      rows.back().insert(name + std::to_string(seen[name]++ / (name == "tr_xy" ? 4 : 1) + 1));
  }
  std::vector<std::string> texts;
  texts.reserve(rows.size());
  for (const auto& row : rows) texts.push_back(joined({row.begin(), row.end()}, " "));
  return texts;
}

TEST(Gkv, FollowsTable1RowForRow) {
  EXPECT_THAT(table_rows("integrated", 4),
              ::testing::ElementsAre("if_x1", "if_x2 tr_xy1", "if_x3 if_y1 tr_xy2", "if_x4 if_y2 rsc1 tr_xy3",
                                     "ff_y1 if_y3 rsc2 tr_xy4", "ff_y2 if_y4 rsc3 tr_yx1", "ff_x1 ff_y3 rsc4 tr_yx2",
                                     "ff_x2 ff_y4 tr_yx3", "ff_x3 tr_yx4", "ff_x4"));
  EXPECT_THAT(
      table_rows("partial", 3),
      ::testing::ElementsAre("if_x1", "if_x2 tr_xy1", "if_x3 if_y1 tr_xy2", "if_y2 tr_xy3", "if_y3", "rsc1 rsc2 rsc3",
                             "ff_y1", "ff_y2 tr_yx1", "ff_x1 ff_y3 tr_yx2", "ff_x2 tr_yx3", "ff_x3"));
  EXPECT_THAT(table_rows("integrated", 1),
              ::testing::ElementsAre("if_x1", "tr_xy1", "if_y1", "rsc1", "ff_y1", "tr_yx1", "ff_x1"));
}

Scenario measured_gkv(double tr_xy, double tr_yx, const Settings& settings) {
  return on_plain_machine(
      fmt::format(
          R"({{"kind": "gkv", "grid": [64, 64, 4, 4, 8], "split": [4, 1, 1, 1], "costs": {{"in": "0.1 s", "if_x": "0.5 s",
      "if_y": "0.7 s", "rsc": "0.1 s", "ff_y": "0.3 s", "ff_x": "0.2 s", "out": "0.1 s", "tr_xy": "{} s", "tr_yx": "{} s"}}}})",
          tr_xy, tr_yx),
      settings);
}

TEST(Gkv, WithMeasuredCostsMeetsEquation9) {
  EXPECT_THAT(time_of(measured_gkv(0.4, 0.2, {"schedule.overlap=none"})), close_to(2.6));
  EXPECT_THAT(time_of(measured_gkv(0.4, 0.2, {"schedule.whole_planes=true", "job.threads=7"})), close_to(2.6));
  EXPECT_THAT(time_of(measured_gkv(0.4, 0.2, {"schedule.overlap=integrated"})), close_to(2 + 0.6 / 8));
  EXPECT_THAT(time_of(measured_gkv(4, 2, {"schedule.overlap=integrated"})), close_to(0.9 / 8 + 6));
  EXPECT_THAT(time_of(measured_gkv(4, 2, {"schedule.overlap=partial"})), close_to(1.9 / 8 + 0.1 + 6));
  EXPECT_THAT(time_of(measured_gkv(0.4, 0.2, {"schedule.overlap=none", "schedule.costs.threads=8", "job.threads=4"})),
              close_to(4.6));
  EXPECT_THAT(time_of(measured_gkv(0.4, 0.2, {"schedule.overlap=nonblocking", "platform.mpi.progress=async"})),
              close_to(2));
}

TEST(Gkv, SaysWhyAnOverlapHidesNothing) {
  const auto notes = [](const Settings& settings) { return json_text(run(measured_gkv(1, 1, settings))["notes"]); };
  EXPECT_THAT(notes({"schedule.overlap=partial", "job.threads=1"}), HasSubstr("one thread"));
  EXPECT_THAT(notes({"schedule.overlap=integrated", "job.threads=2", "platform.mpi.progress=thread"}),
              HasSubstr("one thread"));
  EXPECT_THAT(notes({"schedule.overlap=integrated", "schedule.split=[4,1,1,8]"}), HasSubstr("second item"));
  EXPECT_EQ(notes({"schedule.overlap=nonblocking", "job.threads=1"}), "[]");
  EXPECT_EQ(notes({"schedule.overlap=integrated"}), "[]");
}

TEST(Gkv, SendsWhatTheCodeSends) {
  const Json result = run(with_settings(load_scenario("gkv-fx10"), {"schedule.scope=step"}));
  EXPECT_EQ(stage(result, "tr_xy")["message_bytes"], 1'310'720);
  EXPECT_EQ(stage(result, "halo_zv")["message_bytes"], 3'281'920);
  EXPECT_EQ(stage(result, "halo_mu")["message_bytes"], 26'255'360);
  EXPECT_EQ(stage(result, "field")["message_bytes"], 1'640'960 / 2);  // The first round of halving.
  const Json exb = run(load_scenario("gkv-fx10"));
  EXPECT_EQ(exb["traffic"]["bytes"], 4.0 * 8 * (3 * 1'310'720 + 2 * 163'840) * 128 * 15);
  EXPECT_THAT(exb["flops"], close_to(2.3e12, 0.02));
}

Scenario stencil(const Settings& settings) {
  return on_plain_machine(
      R"({"kind": "stencil", "split": [3, 4], "cells": [200, 100], "bytes_per_cell": "1 kB", "cell_work": "1 us", "boundary_cost": 2})",
      settings);
}

TEST(Stencil, SchemesTakeTheirClosedForms) {
  for (const double work : {1e-6, 1e-8}) {
    const double exchanges = 4 * latency + 0.6 * megabyte;
    const double interior = 198 * 98 * work;
    const double boundary = 2 * (200 * 100 - 198 * 98) * work;
    const std::map<std::string, double> expected{
        {"blocking", exchanges + 200 * 100 * work / 8},
        {"nonblocking", (interior + boundary) / 8 + latency + 0.6 * megabyte},
        {"comm-thread", std::max(exchanges, interior / 7) + boundary / 8},
        {"comm-thread-join", std::max(exchanges, (interior + exchanges) / 8) + boundary / 8},
        {"halo-thread", std::max(exchanges + boundary, interior / 7)}};
    for (const auto& [scheme, time] : expected) {
      EXPECT_THAT(time_of(stencil({"schedule.scheme=" + scheme, fmt::format("schedule.cell_work={} s", work)})),
                  close_to(time))
          << scheme;
    }
  }
}

TEST(Stencil, TheMasterPacksAndUnpacksEveryFace) {
  const double copies = 2 * 0.6e6 / 3e9;
  for (const std::string scheme : {"blocking", "nonblocking", "comm-thread", "halo-thread"}) {
    const Settings settings{"schedule.scheme=" + scheme, "schedule.cell_work=1 ns"};
    EXPECT_THAT(time_of(stencil(overlaid(settings, {"schedule.pack_bandwidth=3 GB/s"}))),
                close_to(time_of(stencil(settings)) + copies))
        << scheme;
  }
}

TEST(Stencil, DeepHalosTradeMessagesForGhostCells) {
  const Json result = run(stencil({"schedule.depth=3", "schedule.stages=2", "schedule.steps=3"}));
  EXPECT_EQ(result["traffic"]["messages"], 2 * 4 * 12);
  EXPECT_THAT(result["traffic"]["bytes"], close_to(2.0 * 12 * 2 * 3 * (100 + 206) * 1000));
  EXPECT_THAT(result["compute_s"], close_to(2 * (204 * 104 + 202 * 102 + 200 * 100) * 1e-6 / 8));
}

TEST(Stencil, ANonBlockingDeepHaloTakesItsAxesInTurn) {
  const Settings deep{"schedule.scheme=nonblocking", "schedule.depth=2", "schedule.stages=2",
                      "platform.mpi.progress=async"};
  // Two faces share a node's link. Each is two layers, and the second pair is wider by four ghost cells.
  const double first = latency + 2 * 2 * 100 * 1e-6;
  const double second = latency + 2 * 2 * 204 * 1e-6;
  for (const double work : {0.0, 5e-7, 1e-6}) {
    const double half_interior = 198 * 98 * work / 8 / 2;
    const double rest = (2 * (202 * 102 - 198 * 98) + 200 * 100) * work / 8;
    EXPECT_THAT(time_of(stencil(overlaid(deep, {fmt::format("schedule.cell_work={} s", work)}))),
                close_to(std::max(first, half_interior) + std::max(second, half_interior) + rest))
        << work;
  }
}

TEST(Stencil, HandlesUnevenGridsWallsWidthsAndStages) {
  const Json result = run(stencil({"schedule.cells=null", "schedule.grid=[100,50]", "schedule.periodic=false",
                                   "schedule.width=2", "schedule.stages=2", R"(schedule.bytes_per_cell=["1 B","3 B"])",
                                   "schedule.cell_work=null", "schedule.cell_flops=10 flop"}));
  EXPECT_EQ(result["flops"], 2 * 100 * 50 * 10);
  EXPECT_EQ(result["traffic"]["bytes"], (2 * 50 + 3 * 100) * 2 * 2 * (1 + 3));
  EXPECT_EQ(run(stencil({"schedule.split=null", "job.nodes=24", "schedule.cells=[9,9,9]"}))["schedule"]["split"],
            "4x3x2");
}

TEST(Stencil, RefusesTheImpossible) {
  EXPECT_THAT(refusal(stencil({"schedule.scheme=halo-thread", "job.threads=1"})), HasSubstr("job.threads"));
  EXPECT_THAT(refusal(stencil({"schedule.depth=101"})), HasSubstr("only 100"));
  EXPECT_THAT(refusal(stencil({"schedule.cell_memory=1 MB", "platform.node.memory=16 GB"})), HasSubstr("memory"));
}

Scenario fft(const std::string& decomposition, const std::string& split, const Settings& settings = {}) {
  return on_plain_machine(
      fmt::format(
          R"({{"kind": "fft3d", "grid": [64, 64, 64], "decomposition": "{}", "split": {}, "alltoall": "pairwise"}})",
          decomposition, split),
      settings);
}

TEST(Fft3d, MakesAokisTransposesAndCountsItsFlops) {
  constexpr double points = 64 * 64 * 64;
  const std::vector<std::tuple<std::string, std::string, std::vector<int>>> cases{
      {"slab", "[32]", {32}},
      {"pencil", "[8,4]", {8, 4}},
      {"cube-1d", "[2,4,4]", {2, 2, 4, 4, 4}},
      {"cube-2d", "[2,4,4]", {2, 8, 4}}};
  for (const auto& [decomposition, split, groups] : cases) {
    double expected = 0;
    for (const int p : groups) expected += (p - 1) * (latency + 16 * points / 32 / p * 1e-9);
    const Json result = run(fft(decomposition, split));
    EXPECT_THAT(result["communication_s"], close_to(expected)) << decomposition;
    EXPECT_THAT(result["flops"], close_to(5 * points * std::log2(points))) << decomposition;
  }
  EXPECT_THAT(run(fft("slab", "[64]"))["transpose_bounds"]["upper_s"],
              close_to(3 * latency * 4 + 1.5 * 16e-9 * points / 16));
  EXPECT_THAT(refusal(fft("slab", "[65]", {"platform.network.nodes=99"})), HasSubstr("64 planes"));
}

TEST(Fft3d, HalvesRealDataAndPadsWhatDoesNotDivide) {
  EXPECT_EQ(stage(run(fft("pencil", "[3,5]", {"schedule.real=true"})), "transpose_y")["message_bytes"],
            16 * 11 * 22 * 13);
}

TEST(Fft3d, HidesTransposesBehindOtherFields) {
  const Settings step{"schedule.inverse=3", "schedule.forward=2", "schedule.chunks=2"};
  const Json plain = run(fft("pencil", "[4,4]", step));
  const Json integrated = run(fft("pencil", "[4,4]", overlaid(step, {"schedule.overlap=integrated"})));
  EXPECT_THAT(integrated["traffic"]["bytes"], close_to(plain["traffic"]["bytes"]));
  EXPECT_THAT(integrated["compute_s"], close_to(plain["compute_s"]));
  const double partial = time_of(fft("pencil", "[4,4]", overlaid(step, {"schedule.overlap=partial"})));
  EXPECT_LT(integrated["time_s"].get<double>(), partial);
  EXPECT_LT(partial, plain["time_s"].get<double>());
  const Settings flat = overlaid(step, {"job.threads=1", "schedule.overlap=nonblocking", "schedule.poll_every=10 us"});
  EXPECT_LT(time_of(fft("pencil", "[4,4]", flat)),
            time_of(fft("pencil", "[4,4]", overlaid(flat, {"schedule.poll_every=0 s"}))));
}

TEST(Fft3d, AgreesWithTheTurbulenceExample) {
  for (const int nodes : {4, 64, 1024}) {
    const Scenario by_hand = with_settings(load_scenario("turbulence"), {fmt::format("job.nodes={}", nodes)});
    const Scenario generated = with_settings(
        by_hand, {R"(schedule={"kind": "fft3d", "grid": 1024, "inverse": 6, "pointwise_flops": 9, "forward": 3})"});
    EXPECT_THAT(time_of(by_hand), close_to(time_of(generated), 0.01)) << nodes;
  }
}

TEST(Splits, HaveTheirZerosChosenAndKeepTheRest) {
  const auto split_of = [](const std::string& keys) {
    return prepare(on_plain_machine("{" + keys + "}", {"job.nodes=24"})).schedule.graph.ranks.extents();
  };
  EXPECT_EQ(split_of(R"("kind": "pf3d", "cells": [8, 8, 1], "split": [0, 1, 0])"), Shape({6, 1, 4}));
  EXPECT_EQ(split_of(R"("kind": "fft3d", "grid": 64, "split": [0, 2])"), Shape({12, 2}));
  EXPECT_EQ(split_of(R"("kind": "gkv", "grid": [64, 64, 4, 4, 4], "split": [0, 1, 2, 2])"), Shape({6, 1, 2, 2}));
  EXPECT_THAT(refusal([&] { split_of(R"("kind": "fft3d", "grid": 64, "split": [0, 5])"); }), HasSubstr("divide"));
}

TEST(Pf3d, SendsItsPlanesHalosAndCheckpoints) {
  const Scenario scenario =
      on_plain_machine(R"({"kind": "pf3d", "split": [4, 2, 3], "cells": [40, 20, 5], "steps": 100,
      "checkpoint": {"every": 25, "bytes": "1 GB"}})",
                       {"platform.storage.bandwidth=2 GB/s", "platform.node.memory_bandwidth=100 GB/s"});
  const Json result = run(scenario);
  EXPECT_EQ(stage(result, "transpose_x")["message_bytes"], 8 * 40 * 20 / 4);
  const int light = 24 * 5 * (2 * 3 + 2 * 1) + 2 * 16;
  EXPECT_EQ(result["traffic"]["messages"], 100 * light + 2 * (4 * 24 + 2 * 16));
  EXPECT_THAT(stage(result, "checkpoint")["time_s"], close_to(4 * 12, 1e-3));
  EXPECT_THAT(stage(run(with_settings(scenario, {"schedule.checkpoint.to=memory"})), "parity")["time_s"],
              close_to(4, 1e-3));
}

}  // namespace
}  // namespace overlapsim::testing
