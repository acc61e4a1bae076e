#include "study/ways.hpp"

#include <bit>

namespace overlapsim {
namespace {

std::string same_nodes(const Simulation& simulation) {
  return fmt::format("job.nodes={}", simulation.placement.allocation.nodes);
}

Ways as_ways(const Alternatives& alternatives, const Simulation& simulation) {
  Ways ways;
  for (const auto& [edits, resplit] : alternatives) {
    Way& way = ways.emplace_back(Way{as_settings(edits), as_settings(resplit)});
    if (!resplit.empty()) way.sizes.push_back(same_nodes(simulation));
  }
  return ways;
}

/// A user can poll, or start the library's progress thread. Progress by the hardware is not theirs to choose.
Ways kinds_of_progress(const Simulation& simulation) {
  const ProgressMode mode = simulation.platform.mpi.progress;
  const Graph& graph = simulation.schedule.graph;
  if (mode == ProgressMode::async && !simulation.setup().has_progress_by_calls()) return {};
  Ways ways = as_ways(simulation.schedule.leeway.polling, simulation);
  if (mode == ProgressMode::thread) {
    ways.insert(ways.begin(), Way());
    for (Way& way : ways) way.changes.emplace_back("platform.mpi.progress=on-call");
  } else if (has_requests(graph) && simulation.job.threads > 1) {
    ways.push_back({{"platform.mpi.progress=thread"}});
  }
  return ways;
}

Ways rank_counts(const Simulation& simulation) {
  const std::optional<Edits>& same_problem = simulation.schedule.leeway.for_other_ranks;
  if (!same_problem || simulation.job.mapping.kind == MappingKind::file) return {};
  const int cores = simulation.platform.node.cores;
  Ways ways;
  for (int ranks = 1; ranks <= cores; ++ranks) {
    const bool is_usual = cores % ranks == 0 || std::has_single_bit(static_cast<unsigned>(ranks));
    if (!is_usual || ranks == simulation.job.ranks_per_node) continue;
    const Settings job{same_nodes(simulation), fmt::format("job.ranks_per_node={}", ranks),
                       fmt::format("job.threads={}", cores / ranks)};
    ways.push_back({.sizes = overlaid(as_settings(*same_problem), job)});
  }
  return ways;
}

Ways placements(const Simulation& simulation) {
  const Shape& block = simulation.placement.allocation.block.extents();
  std::string axes;
  for (int axis = 0; axis < std::ssize(block); ++axis) axes += axis_letter(axis, std::ssize(block));
  std::vector<std::string> mappings{"auto", "linear"};
  if (simulation.job.ranks_per_node > 1) mappings.push_back(spelt_order(axes + "T", std::ssize(block)));
  if (block.size() > 1) {
    mappings.push_back(spelt_order("T" + std::string(axes.rbegin(), axes.rend()), std::ssize(block)));
    mappings.emplace_back(R"({"permute":["zorder"]})");
    mappings.emplace_back(R"({"permute":["tilt"]})");
    for (const int side : {2, 4, 8})
      mappings.push_back(fmt::format(R"({{"box":{}}})", json_text(Shape(block.size(), side))));
  }
  Ways ways;
  for (const std::string& mapping : mappings) ways.push_back({{"job.mapping=" + mapping}});
  return ways;
}

}  // namespace

std::vector<Ways> ways_to_try(const Simulation& simulation) {
  std::vector<Ways> all;
  for (const Alternatives& alternatives : simulation.schedule.leeway.choices)
    all.push_back(as_ways(alternatives, simulation));
  all.insert(all.end(), {kinds_of_progress(simulation), rank_counts(simulation), placements(simulation)});
  return all;
}

}  // namespace overlapsim
