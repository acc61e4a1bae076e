#include "random_scenarios.hpp"

namespace overlapsim::testing {
namespace {

class ScenarioMaker {
 public:
  ScenarioMaker(unsigned seed, double scale) : dice_(seed), scale_(scale) {}

  Scenario make(bool is_noisy) {
    const int ranks_per_node = dice_.pick({1, 1, 2, 3, 4});
    const int nodes = dice_.pick({4, 8, 12, 16, 32});
    Json document{{"platform", platform()}, {"job", {{"nodes", nodes}, {"ranks_per_node", ranks_per_node}}}};
    document["job"]["mapping"] = mapping(document["platform"]["network"]["topology"] == "torus", document["job"]);
    if (is_noisy)
      document["job"]["noise"] = {{"jitter", dice_.pick({0.02, 0.3})}, {"node_spread", dice_.pick({0.0, 0.1})}};
    document["schedule"] = schedule();
    document["schedule"]["steps"] = is_noisy ? 3 : dice_.pick({1, 2, 9, 23});
    if (mentions(json_text(document), "write") || document["schedule"].contains("checkpoint")) {
      document["platform"]["storage"].emplace("bandwidth", rate(1e9, 8e9));
      document["platform"]["node"].emplace("memory_bandwidth", rate(2e9, 2e10));
    }
    if (dice_.one_in(2)) document["job"]["collectives"] = "in-step";
    if (dice_.one_in(4)) document["schedule"]["rank_order"] = "mpi-cart";
    if (dice_.one_in(6)) document["job"]["allocation_seed"] = 1;
    return {document, "random"};
  }

  Scenario make_rows() {
    const int row = dice_.pick({2, 3, 4, 6});
    const int rows_per_node = row > 3 ? 1 : dice_.between(1, 2);
    const int planes = dice_.pick({2, 3, 5});
    Json document{{"platform", platform()},
                  {"job",
                   {{"ranks_per_node", row * rows_per_node},
                    {"mapping", "linear"},
                    {"noise", {{"node_spread", dice_.pick({0.0, 0.0, 0.1})}}}}},
                  {"schedule", dice_.one_in(3) ? checkpoints() : stencil()}};
    document["platform"]["node"]["cores"] = dice_.pick({12, 24, 24, 26});
    document["platform"]["storage"].emplace("bandwidth", rate(1e9, 8e9));
    document["platform"]["storage"]["node_bandwidth"] = rate(5e8, 2e9);
    Json& schedule = document["schedule"];
    const bool is_flat = schedule.value("cells", schedule.value("grid", Json())).size() == 2;
    schedule[schedule["kind"] == "graph" ? "ranks" : "split"] = is_flat ? Json{row, 3 * planes} : Json{row, 3, planes};
    schedule["steps"] = dice_.pick({1, 2, 5});
    if (dice_.one_in(4)) document["job"]["allocation_seed"] = 1;
    return {document, "random"};
  }

 private:
  std::string time(double least, double most) { return fmt::format("{} s", scale_ * dice_.real(least, most)); }
  std::string rate(double least, double most, const char* unit = "B/s") {
    return fmt::format("{} {}", dice_.real(least, most) / scale_, unit);
  }
  std::string bytes() { return fmt::format("{} B", dice_.pick({8, 3000, 50'000, 700'000})); }

  Json network() {
    const char* routing = dice_.pick({"static", "adaptive"});
    switch (dice_.between(0, 6)) {
      case 0:
        return {{"topology", "crossbar"}, {"nodes", 32}};
      case 1:
        return {
            {"topology", "fat-tree"}, {"down", {4, 2, 4}}, {"up", {dice_.pick({1, 2, 3, 4}), 2}}, {"routing", routing}};
      case 2:
        return {{"topology", "dragonfly"},
                {"groups", 4},
                {"routers", {2, 2}},
                {"nodes_per_router", 2},
                {"global_links", dice_.between(1, 2)},
                {"routing", routing},
                {"detour_share", dice_.one_in(2) ? Json() : Json(dice_.pick({0.0, 0.3}))}};
      case 3:
        return {{"topology", "torus"},
                {"shape", {8, 6, 4}},
                {"job_wraps", true},
                {"unit", {2, 3, 2}},
                {"rings_from", dice_.pick({1, 1, 100})}};
      default:
        return {{"topology", "torus"},          {"shape", {dice_.pick({4, 8}), 4, 4}},
                {"job_wraps", dice_.one_in(2)}, {"routing", routing},
                {"wrap", !dice_.one_in(4)},     {"router", {1, dice_.pick({1, 1, 2}), 1}}};
    }
  }

  Json cache() {
    return {{"size", dice_.pick({"1 MB", "4 MB"})},
            {"bandwidth", rate(1e10, 4e10)},
            {"cores", dice_.pick({2, 3, 8})},
            {"core_bandwidth", rate(4e9, 8e9)},
            {"fills_first", dice_.one_in(4)}};
  }

  Json platform() {
    Json machine{
        {"node", {{"cores", 8}, {"core_speed", rate(1e9, 1e10, "flop/s")}}},
        {"network", network()},
        {"mpi", {{"latency", time(1e-6, 3e-6)}, {"progress", dice_.pick({"on-call", "receiver", "async", "thread"})}}}};
    machine["network"]["link_bandwidth"] = rate(1e9, 2e9);
    const auto perhaps = [&](const char* section, const char* key, const Json& value) {
      if (dice_.one_in(2)) machine[section][key] = value;
    };
    perhaps("node", "memory_bandwidth", rate(2e9, 2e10));
    perhaps("node", "fork_join", time(1e-6, 1e-5));
    perhaps("network", "hop_latency", time(1e-7, 1e-6));
    perhaps("network", "injection_bandwidth", rate(1e9, 4e9));
    perhaps("network", "crowding_loss", 0.3);
    perhaps("mpi", "overhead", time(1e-7, 1e-6));
    perhaps("mpi", "eager_limit", "10 kB");
    perhaps("mpi", "collective_latency", time(1e-6, 1e-5));
    perhaps("mpi", "node_bandwidth", rate(2e9, 8e9));
    perhaps("mpi", "memory_traffic", 1);
    perhaps("mpi", "library", "open-mpi");
    perhaps("mpi", "node_latency", time(1e-7, 1e-6));
    perhaps("mpi", "copy_bandwidth", rate(2e9, 8e9));
    perhaps("mpi", "reduce_bandwidth", rate(2e9, 8e9));
    perhaps("storage", "bandwidth", rate(1e9, 8e9));
    perhaps("network", "nics", 2);
    perhaps("network", "message_gap", time(1e-7, 5e-6));
    perhaps("mpi", "rank_bandwidth", rate(5e8, 3e9));
    perhaps("mpi", "alltoall_bandwidth", rate(5e8, 3e9));
    perhaps("mpi", "node_eager_limit", "1 kB");
    perhaps("mpi", "node_progress", dice_.pick({"on-call", "receiver", "async"}));
    perhaps("mpi", "receiver_copies", true);
    perhaps("mpi", "pack_latency", time(1e-6, 1e-5));
    perhaps("node", "core_bandwidth", rate(1e9, 2e9));
    perhaps("node", "domains", dice_.pick({2, 4}));
    perhaps("node", "span_penalty", 0.2);
    perhaps("node", "fork_join_per_doubling", time(1e-7, 1e-6));
    perhaps("node", "caches", Json::array({cache()}));
    perhaps("network", "scatter", 0.5);
    perhaps("network", "background_load", 0.5);
    perhaps("network", "queue_latency", time(1e-7, 2e-6));
    perhaps("network", "connection_miss", time(1e-6, 5e-6));
    machine["network"]["cached_connections"] = 8;
    perhaps("mpi", "offload_up_to", "4 kB");
    perhaps("mpi", "offload_latency", time(1e-7, 1e-6));
    return machine;
  }

  Json mapping(bool is_torus, Json& job) {
    if (dice_.one_in(12)) job["holes"] = {{"share", 0.1}};
    if (!is_torus) return dice_.pick({"auto", "auto", "linear", "XT", "random"});
    return Json::parse(
        dice_.pick({R"("auto")", R"("auto")", R"("linear")", R"("XYZT")", R"("ZYXT")", R"("random")",
                    R"({"box": [2, 2, 1]})", R"({"permute": ["tilt"]})",
                    R"({"box": [2, 2, 1], "permute": ["zorder", {"kind": "zigzag", "within": "block"}]})"}));
  }

  Json task(int index) {
    Json made{
        {"id", fmt::format("t{}", index)},
        {"op", dice_.pick({"compute", "compute", "exchange", "exchange", "alltoall", "allreduce", "bcast", "allgather",
                           "write", dice_.pick({"reduce", "gather", "scatter", "reduce_scatter"})})}};
    if (made["op"] == "compute") {
      made.update({{"work", time(1e-5, 3e-3)},
                   {"on", dice_.pick({"team", "team", "master"})},
                   {"chunks", dice_.pick({5, 64})}});
      if (dice_.one_in(3)) made.update({{"memory_traffic", "2 MB"}, {"working_set", dice_.pick({"1 MB", "3 MB"})}});
      if (dice_.one_in(3)) made["poll_every"] = time(1e-5, 1e-4);
      if (dice_.one_in(3)) made["after"] = Json::array();
      if (dice_.one_in(6)) made["only"] = dice_.pick({"rank == 1", "mod(x, 2) == 0", "y == 0"});
    } else {
      made.update({{"bytes", bytes()}, {"blocking", !dice_.one_in(3)}});
    }
    if (made["op"] == "exchange")
      made.update({{"axis", dice_.between(0, 1)}, {"shift", dice_.pick({1, -1, 2})}, {"periodic", !dice_.one_in(5)}});
    for (const auto& [name, op] : collective_op_names) {
      if (made["op"] != name) continue;
      const Names<Algorithm>& algorithms = algorithms_of(op);
      made["algorithm"] = algorithms[dice_.between(0, static_cast<int>(algorithms.size()) - 1)].first;
      if (dice_.one_in(2)) {
        made["axes"] = dice_.between(0, 1);
      } else if (dice_.one_in(3)) {
        made["group"] = dice_.pick({"mod(rank, 2)", "floor(rank / 4)", "floor(rank / 6)"});
      }
      if (has_root(op) && !made.contains("axes")) made["root"] = dice_.between(0, 1);
    }
    if (dice_.one_in(6)) made["every"] = 2;
    return made;
  }

  Json own_tasks() {
    Json tasks = Json::array();
    Json requests = Json::array();
    Json last_call = Json::array();
    for (int index = dice_.between(2, 6); index > 0; --index) {
      Json& added = tasks.emplace_back(task(index));
      if (!added.value("blocking", true)) requests.push_back(added["id"]);
      if (added["op"] == "compute") continue;
      // Calls keep one order on all ranks, as MPI demands.
      added["after"] = last_call;
      if (tasks.size() > 1) added["after"].push_back(tasks[tasks.size() - 2]["id"]);
      last_call = Json::array({added["id"]});
    }
    if (!requests.empty()) tasks.push_back({{"id", "wait"}, {"op", "wait"}, {"for", requests}, {"after", last_call}});
    return tasks;
  }

  Json stencil() {
    return {{"kind", "stencil"},
            {dice_.one_in(3) ? "grid" : "cells", dice_.one_in(2) ? Json{50, 48, 48} : Json{200, 96}},
            {"scheme", dice_.pick({"blocking", "nonblocking", "comm-thread", "comm-thread-join", "halo-thread"})},
            {"bytes_per_cell", "64 B"},
            {"cell_work", time(1e-9, 5e-8)},
            {"cell_traffic", dice_.pick({"0 B", "40 B"})},
            {"periodic", !dice_.one_in(4)},
            {"depth", dice_.pick({1, 1, 2, 3})},
            {"stages", dice_.between(1, 2)},
            {"thread_scaling", {{"4", 3.5}, {"8", 6}}}};
  }

  Json checkpoints() {
    const Json loop{{"op", "compute"}, {"work", time(1e-5, 1e-3)}, {"memory_traffic", "2 MB"}, {"working_set", "1 MB"}};
    const Json write{{"op", "write"}, {"bytes", bytes()}, {"only", dice_.pick({"y == 0", "y > 0", "x == 0"})}};
    return {{"kind", "graph"}, {"tasks", {loop, {{"op", "exchange"}, {"bytes", bytes()}}, write}}};
  }

  Json schedule() {
    const char* overlap = dice_.pick({"none", "partial", "integrated", "nonblocking"});
    const char* alltoall = dice_.pick({"direct", "shuffled", "pairwise", "torus", "bruck", "ring", "auto"});
    switch (dice_.between(0, 6)) {
      case 0:
        return {{"kind", "gkv"},
                {"grid", {128, 128, 24, 4, dice_.pick({2, 4})}},
                {"overlap", overlap},
                {"alltoall", alltoall},
                {"scope", dice_.pick({"exb", "step"})},
                {"poll_every", time(2e-5, 1e-4)},
                {"whole_planes", dice_.one_in(3)}};
      case 1:
        return {{"kind", "fft3d"},
                {"grid", {dice_.pick({128, 100}), 128, 128}},
                {"decomposition", dice_.pick({"slab", "pencil", "cube-1d", "cube-2d"})},
                {"overlap", overlap},
                {"alltoall", alltoall},
                {"inverse", dice_.between(0, 2)},
                {"chunks", dice_.between(1, 2)},
                {"poll_every", time(2e-5, 1e-4)}};
      case 2:
        return {{"kind", "pf3d"},
                {"cells", {64, 32, 2}},
                {"alltoall", alltoall},
                {"hydro", {{"every", 2}}},
                {"checkpoint", {{"every", 4}, {"bytes", "1 MB"}, {"to", dice_.pick({"memory", "file-system"})}}}};
      case 3:
      case 4:
        return stencil();
      default:
        return {{"kind", "graph"}, {"axes", 2}, {"tasks", own_tasks()}};
    }
  }

  Dice dice_;
  double scale_;
};

}  // namespace

Scenario random_scenario(unsigned seed, bool is_noisy, double scale) {
  return ScenarioMaker(seed, scale).make(is_noisy);
}

Scenario random_rows(unsigned seed) { return ScenarioMaker(seed, 1).make_rows(); }

}  // namespace overlapsim::testing
