#include "scenario/simulation.hpp"

#include <algorithm>
#include <set>

#include "base/limits.hpp"
#include "machine/cores.hpp"
#include "machine/idle_keys.hpp"
#include "process/memory.hpp"
#include "report/result.hpp"
#include "report/table.hpp"
#include "scenario/intervals.hpp"
#include "scenario/migration.hpp"
#include "scenario/platforms.hpp"
#include "schedules/catalog.hpp"
#include "smpi/run.hpp"
#include "stock/library.hpp"

namespace overlapsim {
namespace {

void declare_scenario(Form& form, Simulation& simulation) {
  const auto later = [](const Value& /*value*/) {};
  form.custom("$schema", FieldType::text(), "For editors: where the schema is", later);
  form.custom("format", FieldType::whole_number(1, scenario_format), "The version of the file's layout",
              [](const Value& value) {
                if (value.count(1, 1'000'000) > scenario_format)
                  value.fail("it is newer than this program: upgrade overlapsim");
              })
      .otherwise(std::to_string(scenario_format));
  form.custom("description", FieldType::text(), "One line about the scenario",
              [](const Value& value) { value.text(); });
  form.custom("platform", {"name, path or object"}, "The machine", later).required();
  declare_job(form.section("job", "What is asked of the batch system"), simulation.job);
  form.custom("schedule", {"object"}, "What the ranks do", later).required();
  declare_evidence(form.section("fitted", "Written by `fit`"), simulation.evidence.emplace());
}

JobSize job_size(const Simulation& simulation) {
  const Job& job = simulation.job;
  if (1.0 * job.nodes * job.ranks_per_node > limits::ranks) {
    refuse("job: {} nodes of {} ranks are past the limit of {} ranks", job.nodes, job.ranks_per_node, limits::ranks);
  }
  return {job.nodes * job.ranks_per_node, job.shape.empty() ? 0 : volume(job.shape) * job.ranks_per_node,
          job.ranks_per_node, simulation.setup().working_threads(),
          Cores(simulation.platform.node, job).span_factor(0)};
}

RankGrid rank_grid_of(const Schedule& schedule) {
  const Grid& ranks = schedule.graph.ranks;
  Shape split;
  for (int place = 0; place < ranks.axes(); ++place) split.push_back(ranks.extent(ranks.axis_by_speed(place)));
  // Boxes take runs of consecutive ranks, and the axes that talk most make such runs only if they are the fastest.
  return {split, ranks.numbering() == Numbering::first_fastest ? schedule.graph.close_axes : 0, schedule.stays_linear};
}

void check_node_memory(const Simulation& simulation) {
  const Graph& graph = simulation.schedule.graph;
  const int ranks = std::min(simulation.job.ranks_per_node, graph.ranks.size());
  if (graph.rank_memory * ranks <= simulation.platform.node.memory) return;
  refuse("a rank needs {} of memory, and {} of them do not fit a node's {}: use more nodes, or a smaller problem",
         size_text(graph.rank_memory), ranks, size_text(simulation.platform.node.memory));
}

void check_gpus(Simulation& simulation) {
  const Graph& graph = simulation.schedule.graph;
  const GpuSpec& gpus = simulation.platform.node.gpus;
  const Task* task = first_gpu_task(graph);
  if (task == nullptr) return;
  if (gpus.count == 0) {
    refuse(R"(task "{}" needs a GPU, and the platform has no node.gpus: add them, or use a platform such as lumi-g)",
           printable(graph.names[task->name]));
  }
  const int ranks = std::min(simulation.job.ranks_per_node, graph.ranks.size());
  if (const double needed = ceil_div(ranks, gpus.count) * graph.gpu_memory; needed > gpus.memory) {
    refuse("the problem needs {} on each GPU, and node.gpus.memory is {}: use more GPUs, or a smaller problem",
           size_text(needed), size_text(gpus.memory));
  }
  if (ranks < gpus.count && simulation.placement.allocation.nodes > 1) {
    simulation.schedule.notes.push_back(fmt::format(
        "The job uses {} of the {} GPUs of each node: raise job.ranks_per_node to use them all.", ranks, gpus.count));
  }
}

/// A task whose whole cost is bytes would take no time where the platform has no rate for them.
void check_rates(const Graph& graph, const Platform& platform) {
  const auto need = [&](const Task& task, double bytes, double rate, const char* key) {
    if (bytes == 0 || rate != unlimited) return;
    refuse(R"(task "{}" would take no time, since the platform has no {}: add that key, as in "50 GB/s")",
           printable(graph.names[task.name]), key);
  };
  for_each_action<Compute>(graph, [&](const Compute& loop, const Task& task) {
    if (loop.cost.work > 0 || loop.cost.flops > 0) return;
    if (task.is_kernel())
      return need(task, loop.cost.memory_traffic, platform.node.gpus.memory_bandwidth, "node.gpus.memory_bandwidth");
    need(task, loop.cost.memory_traffic, std::min(platform.node.memory_bandwidth, platform.node.core_bandwidth),
         "node.memory_bandwidth");
  });
  for_each_action<Copy>(graph, [&](const Copy& copy, const Task& task) {
    if (copy.direction == Direction::to_peer)
      return need(task, copy.bytes, platform.node.gpus.link_bandwidth, "node.gpus.link_bandwidth");
    need(task, copy.bytes, platform.node.gpus.host_bandwidth, "node.gpus.host_bandwidth");
  });
  for_each_action<Write>(graph, [&](const Write& write, const Task& task) {
    if (write.store == Store::memory)
      return need(task, write.bytes, platform.node.memory_bandwidth, "node.memory_bandwidth");
    need(task, write.bytes, std::min(platform.storage.bandwidth, platform.storage.node_bandwidth), "storage.bandwidth");
  });
}

Json result_of(const Simulation& simulation, const Outcome& outcome) {
  Json result = make_result(simulation.setup(), simulation.schedule.facts, outcome);
  result["platform_fingerprint"] = simulation.platform_fingerprint;
  if (simulation.job.noise.varies_by_rank()) result["seed"] = simulation.job.noise.seed;
  for (const std::string& note : simulation.schedule.notes) result["notes"].push_back(note);
  for (const std::string& note : idle_keys(simulation.platform)) result["notes"].push_back(note);
  return result;
}

Json simulate_on_smpi(const Simulation& simulation, const ReplayOptions& options) {
  if (!options.recording.traced_ranks.empty() || options.recording.torus_use)
    refuse("SMPI gives no timeline, trace or use of every link: leave that option out");
  Json result = apart_from_this_process(
      "SMPI cannot run it", [&] { return result_of(simulation, run_on_smpi(simulation.setup(), options)); });
  result["engine"] = "smpi";
  result.erase("hidden_s");
  for (const Json& stage : result["tasks"]) {
    const std::string algorithm = stage.value("algorithm", "");
    if (algorithm != "SMPI mpich" && algorithm != "SMPI ompi") continue;
    result["notes"].push_back(
        "SMPI chose some algorithms by its own, older table of the library. To compare the engines, name them.");
    break;
  }
  return result;
}

}  // namespace

Simulation prepare(const Scenario& scenario) try {
  Simulation simulation{scenario.origin};
  const Value document(scenario.document);
  Form form;
  declare_scenario(form, simulation);
  form.read(document);
  if (!form.given("fitted")) simulation.evidence.reset();
  const Json platform = resolve_platform(scenario.document["platform"]);
  simulation.platform = read_platform(Value(platform, "platform"));
  add_library_rules(simulation.platform.mpi);
  simulation.platform_fingerprint = fingerprint(platform);
  simulation.estimated_keys = estimated_keys(platform);
  simulation.job = complete_job(simulation.job, simulation.platform);
  simulation.schedule = make_schedule(*document.find("schedule"), job_size(simulation));
  simulation.placement = place_ranks(simulation.platform, simulation.job, rank_grid_of(simulation.schedule));
  if (const auto note = migration_note(scenario.document)) simulation.schedule.notes.push_back(*note);
  check_node_memory(simulation);
  check_gpus(simulation);
  check_rates(simulation.schedule.graph, simulation.platform);
  return simulation;
} catch (const InputError& error) {
  refuse("{}: {}", scenario.origin, error.what());
}

std::vector<FieldHelp> scenario_help() {
  Simulation defaults;
  Form form;
  declare_scenario(form, defaults);
  return form.help();
}

Json simulate(const Simulation& simulation, ReplayOptions options) try {
  for (const int rank : options.recording.traced_ranks) {
    const int ranks = simulation.schedule.graph.ranks.size();
    if (rank < 0 || rank >= ranks) refuse("there is no rank {} to trace: ranks go from 0 to {}", rank, ranks - 1);
  }
  options.memory_budget = available_memory();
  if (options.method.uses_smpi) return simulate_on_smpi(simulation, options);
  const Outcome outcome = replay(simulation.setup(), options);
  Json result = result_of(simulation, outcome);
  if (options.finds_imbalance && !outcome.imbalance) {
    result["notes"].push_back(
        "The load imbalance is not known: on a free network, the receives that take any source or tag match other "
        "messages, and the schedule fails.");
  }
  add_trust(result, simulation, outcome);
  return result;
} catch (const InputError& error) {
  refuse("{}: {}", simulation.origin, error.what());
}

void check_thread_counts(const Scenario& scenario, const Json& runs) {
  std::set<int> threads;
  for (const Json& run : runs) {
    if (run.contains("threads")) threads.insert(run["threads"].get<int>());
  }
  if (threads.size() < 2) return;
  const std::string fault = prepare(scenario).schedule.fault_across_threads;
  if (!fault.empty()) refuse("{}: {}", scenario.origin, fault);
}

std::vector<int> default_traced_ranks(const Graph& graph) {
  for (const Task& task : graph.program(0)) {
    int peer = task.sends() ? task.destination(graph.ranks, 0) : none;
    if (task.is<Receive>()) peer = task.on<Receive>(0).from;
    const auto* collective = task.if_is<Collective>();
    if (collective != nullptr && collective->grouping.edges != none) {
      const auto ends = graph.edge_lists[collective->grouping.edges]->sends(0);
      if (!ends.empty()) peer = ends.front().peer;
    } else if (collective != nullptr) {
      const Groups groups = graph.groups(collective->grouping);
      if (groups.size(0) > 1) peer = groups.members(0)[1];
    }
    if (peer > 0) return {0, peer};
  }
  return {0};
}

}  // namespace overlapsim
