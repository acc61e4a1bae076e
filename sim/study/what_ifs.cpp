#include "study/what_ifs.hpp"

#include "machine/cores.hpp"

namespace overlapsim {
namespace {

void scale_bandwidth(Simulation& simulation, double factor) {
  NetworkSpec& network = simulation.platform.network;
  for (double* rate : {&network.link_bandwidth, &network.injection_bandwidth, &network.global_bandwidth})
    *rate *= factor;
  for (double& rate : network.axis_bandwidth) rate *= factor;
  for (double& rate : network.local_bandwidth) rate *= factor;
  simulation.placement.rewire(network);
}

void scale_latency(Simulation& simulation, double factor) {
  MpiSpec& mpi = simulation.platform.mpi;
  for (double* time :
       {&mpi.latency, &mpi.overhead, &mpi.node_latency, &mpi.pack_latency, &mpi.copy_overhead, &mpi.gpu_latency,
        &mpi.gpu_overhead, &simulation.platform.node.gpus.copy_latency, &mpi.copy_startup, &mpi.offload_latency,
        &simulation.platform.network.queue_latency, &simulation.platform.network.connection_miss,
        &simulation.platform.network.message_gap, &simulation.platform.network.hop_latency})
    *time *= factor;
  for (auto& entry : mpi.collective_latency) entry.second *= factor;
  for (SizeRange& range : mpi.by_size) range.extra_latency *= factor;
}

void double_rank_bandwidth(Simulation& simulation) {
  simulation.platform.mpi.rank_bandwidth *= 2;
  simulation.platform.mpi.alltoall_bandwidth *= 2;
}

void double_core_speed(Simulation& simulation) {
  simulation.platform.node.core_speed *= 2;
  for_each_action<Compute>(simulation.schedule.graph,
                           [](Compute& loop, Task& task) { loop.cost.work /= task.is_kernel() ? 1 : 2; });
}

void double_gpu_speed(Simulation& simulation) {
  GpuSpec& gpus = simulation.platform.node.gpus;
  for (double* rate : {&gpus.speed, &gpus.memory_bandwidth}) *rate *= 2;
  for_each_action<Compute>(simulation.schedule.graph,
                           [](Compute& loop, Task& task) { loop.cost.work /= task.is_kernel() ? 2 : 1; });
}

void add_gpu_what_ifs(std::vector<WhatIf>& all, const Platform& platform) {
  all.push_back({"kernels twice as fast", double_gpu_speed});
  all.push_back({"launches and syncs cost nothing", make_launches_free});
  all.push_back(
      {"the GPUs' links twice as fast", [](Simulation& changed) { changed.platform.node.gpus.link_bandwidth *= 2; }});
  all.push_back({"their links to the host twice as fast",
                 [](Simulation& changed) { changed.platform.node.gpus.host_bandwidth *= 2; }});
  if (!platform.mpi.gpu_aware)
    all.push_back({"GPU-aware MPI", [](Simulation& changed) { changed.platform.mpi.gpu_aware = true; }});
}

void double_memory_speed(Simulation& simulation) {
  NodeSpec& node = simulation.platform.node;
  for (double* rate : {&node.memory_bandwidth, &node.core_bandwidth}) *rate *= 2;
  for (CacheSpec& cache : node.caches) {
    for (double* rate : {&cache.bandwidth, &cache.core_bandwidth}) *rate *= 2;
  }
}

void double_storage_speed(Simulation& simulation) {
  StorageSpec& storage = simulation.platform.storage;
  storage = {2 * storage.bandwidth, 2 * storage.node_bandwidth, storage.latency / 2};
}

}  // namespace

void make_launches_free(Simulation& simulation) {
  GpuSpec& gpus = simulation.platform.node.gpus;
  gpus.launch = gpus.start_latency = gpus.sync_latency = 0;
}

std::vector<WhatIf> what_ifs(const Simulation& simulation) {
  const Platform& platform = simulation.platform;
  const Graph& graph = simulation.schedule.graph;
  bool uses_memory = platform.mpi.memory_traffic > 0;
  bool uses_storage = false;
  bool uses_cores = false;
  for_each_action<Compute>(graph, [&](const Compute& loop, const Task& task) {
    uses_cores = uses_cores || !task.is_kernel();
    uses_memory = uses_memory || (loop.cost.memory_traffic > 0 && !task.is_kernel());
  });
  for_each_action<Write>(graph, [&](const Write& write, const Task&) {
    (write.store == Store::memory ? uses_memory : uses_storage) = true;
  });

  std::vector<WhatIf> all{{"links twice as fast", [](Simulation& changed) { scale_bandwidth(changed, 2); }},
                          {"half the latencies", [](Simulation& changed) { scale_latency(changed, 0.5); }}};
  const bool uses_gpus = first_gpu_task(graph) != nullptr;
  if (uses_cores || !uses_gpus) all.push_back({"cores twice as fast", double_core_speed});
  if (uses_gpus) add_gpu_what_ifs(all, platform);
  if (uses_memory && platform.node.prices_traffic()) all.push_back({"memory twice as fast", double_memory_speed});
  if (simulation.job.ranks_per_node > 1 &&
      std::min(platform.mpi.node_bandwidth, platform.mpi.copy_bandwidth) != unlimited) {
    all.push_back({"copies within a node twice as fast", [](Simulation& changed) {
                     changed.platform.mpi.node_bandwidth *= 2;
                     changed.platform.mpi.copy_bandwidth *= 2;
                   }});
  }
  if (std::min(platform.mpi.rank_bandwidth, platform.mpi.alltoall_bandwidth) != unlimited) {
    all.push_back({"a rank drives the network twice as fast", double_rank_bandwidth});
    // Where the two limits are alike, each hides what the other could gain.
    all.push_back({"that, with links twice as fast", [](Simulation& changed) {
                     double_rank_bandwidth(changed);
                     scale_bandwidth(changed, 2);
                   }});
  }
  const ProgressMode progress = platform.mpi.progress;
  if (progress == ProgressMode::thread || (simulation.setup().has_progress_by_calls() && has_requests(graph))) {
    all.push_back({"messages progress by themselves", [](Simulation& changed) {
                     changed.platform.mpi.node_progress = changed.platform.mpi.progress = ProgressMode::async;
                   }});
  }
  if (platform.network.crowding_loss > 0) {
    all.push_back(
        {"no loss on crowded links", [](Simulation& changed) { changed.platform.network.crowding_loss = 0; }});
  }
  if (platform.node.fork_join + platform.node.fork_join_per_doubling > 0 && simulation.setup().working_threads() > 1) {
    all.push_back({"threads fork and join at no cost", [](Simulation& changed) {
                     changed.platform.node.fork_join = changed.platform.node.fork_join_per_doubling = 0;
                   }});
  }
  if (Cores(platform.node, simulation.job).span_factor(0) > 1 && graph.thread_scaling.empty()) {
    all.push_back(
        {"a rank spans domains at no cost", [](Simulation& changed) { changed.platform.node.span_penalty = 0; }});
  }
  if (simulation.placement.tenancy.background_load > 0) {
    all.push_back(
        {"no traffic from other jobs", [](Simulation& changed) { changed.placement.tenancy.background_load = 0; }});
  }
  if (!graph.thread_scaling.empty() && simulation.setup().working_threads() > 1) {
    all.push_back({"threads scale perfectly", [](Simulation& changed) { changed.schedule.graph.thread_scaling = {}; }});
  }
  if (simulation.setup().drift > 1)
    all.push_back({"messages get no dearer with the nodes", [](Simulation& changed) { changed.evidence->drift = 0; }});
  if (uses_storage) all.push_back({"storage twice as fast", double_storage_speed});
  if (simulation.job.noise.varies_by_rank())
    all.push_back({"no noise", [](Simulation& changed) { changed.job.noise = {}; }});
  return all;
}

}  // namespace overlapsim
