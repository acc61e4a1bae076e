#include "report/result.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "bundle/bundle.hpp"
#include "graph/workload.hpp"
#include "report/table.hpp"
#include "report/timeline.hpp"

namespace overlapsim {
namespace {

double count_flops(const Graph& graph) {
  const std::vector<int> ranks = ranks_by_program(graph);
  double flops = 0;
  for (std::size_t program = 0; program < ranks.size(); ++program) {
    for (const Task& task : graph.programs[program]) {
      if (const auto* loop = task.if_is<Compute>())
        flops += loop->useful_flops() * task.rhythm.runs_within(graph.steps) * ranks[program];
    }
  }
  return flops;
}

Json stage_rows(const Setup& setup, const Facts& facts, const Outcome& outcome) {
  const bool has_path = std::any_of(outcome.stages.begin(), outcome.stages.end(),
                                    [](const StageOutcome& stage) { return stage.critical > 0; });
  Json rows = Json::array();
  for (const StageOutcome& stage : outcome.stages) {
    Json& row = rows.emplace_back(Json{{"name", stage.name},
                                       {"kind", stage.communicates ? "communication" : "compute"},
                                       {"time_s", stage.time},
                                       {"time_per_step_s", stage.time / setup.graph.steps},
                                       {"message_bytes", stage.largest_message}});
    if (facts.stage_meanings.contains(stage.name)) row["meaning"] = facts.stage_meanings.at(stage.name);
    if (!stage.algorithms.empty()) row["algorithm"] = joined({stage.algorithms.begin(), stage.algorithms.end()});
    if (!stage.algorithms.empty()) row["pace"] = stage.has_rounds_in_step ? "in-step" : "messages";
    if (has_path) row["critical_s"] = stage.critical;
  }
  return rows;
}

/// What the scenario asks for that the platform gives no figure to price.
Json notes(const Setup& setup, const Outcome& outcome) {
  bool has_traffic = false;
  for_each_action<Compute>(setup.graph, [&](const Compute& loop, const Task& task) {
    has_traffic = has_traffic || (loop.cost.memory_traffic > 0 && !task.is_kernel());
  });
  const Platform& platform = setup.platform;
  Json list = Json::array();
  if (has_traffic && !platform.node.prices_traffic()) {
    list.push_back("The platform has no node.memory_bandwidth, so memory traffic takes no time.");
  }
  if (setup.job.ranks_per_node > 1 && first_gpu_task(setup.graph) == nullptr && outcome.messages > 0 &&
      std::min(platform.mpi.node_bandwidth, platform.mpi.copy_bandwidth) == unlimited) {
    list.push_back("The platform has no mpi.node_bandwidth, so bytes within a node take no time.");
  }
  return list;
}

double seconds_of(const ClosedForm& form, const Platform& platform) {
  const MpiSpec& mpi = platform.mpi;
  return form.collectives * mpi.latency_of(CollectiveOp::alltoall) + form.messages * (mpi.latency + mpi.overhead) +
         form.bytes / platform.network.link_bandwidth;
}

/// That the job's nodes hang on.
int count_switches(const Setup& setup) {
  std::vector<bool> is_used(setup.topology().nodes().size());
  for (const int node : setup.placement.node_of) is_used[node / setup.placement.tenancy.switch_span] = true;
  return static_cast<int>(std::count(is_used.begin(), is_used.end(), true));
}

double count_nodes_by_speed(const Setup& setup) {
  if (setup.topology().has_alike_nodes()) return setup.placement.allocation.nodes;
  const std::set<int> nodes(setup.placement.node_of.begin(), setup.placement.node_of.end());
  double count = 0;
  for (const int node : nodes) count += setup.topology().speed_of(node);
  return count;
}

double ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }

std::vector<std::string> approximations_of(const Outcome& outcome) {
  const Approximations& used = outcome.approximations;
  std::vector<std::string> texts;
  if (used.samples_ranks) {
    texts.push_back(
        fmt::format("the noise of {} ranks repeats across the job{}", count_text(outcome.simulated_ranks),
                    used.samples_crowded_ranks ? ", which on these crowded links can be off by several percent" : ""));
  }
  if (used.slices_nodes)
    texts.push_back(
        fmt::format("a slice of {} ranks stands for the rest of the grid", count_text(outcome.simulated_ranks)));
  if (used.extrapolates_steps)
    texts.push_back(
        fmt::format("the pace of the first {} steps holds for the rest", count_text(outcome.simulated_steps)));
  if (used.samples_rounds) texts.emplace_back("a sample of a collective's rounds stands for them all");
  if (used.has_slack_in_rates)
    texts.emplace_back("small changes of one link's rate were not passed on to the others at once");
  return texts;
}

}  // namespace

Json make_result(const Setup& setup, const Facts& facts, const Outcome& outcome) {
  const Graph& graph = setup.graph;
  const Allocation& allocation = setup.placement.allocation;
  const double flops = count_flops(graph);
  const NodeSpec& node = setup.platform.node;
  const bool uses_gpus = first_gpu_task(graph) != nullptr;
  const double peak = node.core_speed * node.cores * count_nodes_by_speed(setup) +
                      (uses_gpus ? node.gpus.speed * node.gpus.count * allocation.nodes : 0);
  const TimeParts& parts = outcome.parts;
  const std::vector<std::string> approximations = approximations_of(outcome);
  Json result{{"format", result_format},
              {"version", version},
              {"time_s", outcome.time},
              {"time_per_step_s", outcome.time / graph.steps},
              {"steps", graph.steps},
              {"ranks", graph.ranks.size()},
              {"nodes", allocation.nodes},
              {"threads", setup.job.threads},
              {"ranks_per_node", setup.job.ranks_per_node},
              {"cores", 1L * graph.ranks.size() * setup.job.threads},
              {"platform", setup.platform.name},
              {"shape", allocation.block.extents()},
              {"mapping", mapping_text(setup.placement.mapping)},
              {"schedule", Json::object()},
              {"compute_s", parts.compute},
              {"exposed_s", parts.exposed},
              {"communication_thread_s", parts.communication_thread},
              {"idle_s", parts.idle},
              {"hidden_s", parts.hidden},
              {"communication_s", parts.in_mpi},
              {"waiting_for_call_s", parts.stalled},
              {"rank_work_per_step_s",
               uses_gpus ? busiest_rank_seconds(graph, node.gpus.speed * graph.efficiency, node.gpus.memory_bandwidth)
                         : busiest_rank_seconds(graph, setup.flop_rate(), node.memory_bandwidth)},
              {"flops", flops},
              {"flops_per_s", ratio(flops, outcome.time)},
              {"share_of_peak", ratio(flops, outcome.time * peak)},
              {"traffic",
               {{"messages", outcome.messages},
                {"bytes", outcome.bytes},
                {"mean_hops", outcome.mean_hops},
                {"rank_bytes_per_s", ratio(outcome.bytes / graph.ranks.size(), parts.in_mpi)}}},
              {"tasks", stage_rows(setup, facts, outcome)},
              {"links", Json::array()},
              {"simulated", {{"ranks", outcome.simulated_ranks}, {"steps", outcome.simulated_steps}}},
              {"approximate", !approximations.empty()},
              {"notes", notes(setup, outcome)}};
  if (const Tenancy& tenancy = setup.placement.tenancy; tenancy.scatter > 0 || tenancy.background_load > 0) {
    result["allocation"] = {{"switches", count_switches(setup)},
                            {"scatter", tenancy.scatter},
                            {"background_load", tenancy.background_load}};
    if (tenancy.seed) result["allocation"]["seed"] = *tenancy.seed;
  }
  if (uses_gpus) {
    result["gpus"] =
        std::min(graph.ranks.size(), allocation.nodes * std::min(node.gpus.count, setup.job.ranks_per_node));
    result["kernel_s"] = parts.in_kernels;
  }
  if (outcome.imbalance) result["imbalance_s"] = *outcome.imbalance;
  if (!approximations.empty()) {
    result["notes"].push_back(fmt::format("To save time, this result is approximate: {}. --exact turns that off.",
                                          fmt::join(approximations, "; ")));
  }
  for (const auto& fact : facts.named)
    std::visit([&](const auto& value) { result["schedule"][fact.first] = value; }, fact.second);
  for (const LinkOutcome& link : outcome.busiest_links) {
    result["links"].push_back({{"kind", link.kind}, {"name", link.name}, {"bytes", link.bytes}, {"use", link.use}});
  }
  if (const auto& bounds = facts.transpose_bounds) {
    result["transpose_bounds"] = {{"lower_s", seconds_of(bounds->lower, setup.platform)},
                                  {"upper_s", seconds_of(bounds->upper, setup.platform)}};
  }
  if (!outcome.torus_use.empty())
    result["link_use"] = {{"shape", setup.topology().nodes().extents()}, {"by_axis", outcome.torus_use}};
  if (!outcome.traced_ranks.empty()) result["timeline"] = make_timeline(setup, facts, outcome);
  return result;
}

}  // namespace overlapsim
