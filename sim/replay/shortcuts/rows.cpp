#include "replay/shortcuts/rows.hpp"

#include <algorithm>

#include "machine/cores.hpp"
#include "replay/shortcuts/same_work.hpp"

namespace overlapsim {
namespace {

/// Collectives, named peers and GPUs all tell the ranks of a node apart, and so do a row's walls.
bool suits_rows(const Task& task, int row_axis) {
  if (task.needs_gpu()) return false;
  if (const auto* exchange = task.if_is<Exchange>()) return exchange->periodic || exchange->axis != row_axis;
  return task.is<Compute>() || task.is<Wait>() || task.is<Write>();
}

bool shares_memory_evenly(const Setup& setup, int length) {
  const NodeSpec& node = setup.platform.node;
  const Cores cores(node, setup.job);
  const auto is_even = [&](int part) { return cores.sharers_in_row(part, length) > 0; };
  return node.cores % node.domains == 0 && is_even(node.cores / node.domains) &&
         std::ranges::all_of(node.caches, is_even, &CacheSpec::cores);
}

}  // namespace

int alike_row_length(const Setup& setup) {
  const Graph& graph = setup.graph;
  const int axis = graph.ranks.axis_by_speed(0);
  const int length = graph.ranks.extent(axis);
  if (length == 1 || length > setup.job.ranks_per_node || setup.job.noise.varies_by_step() ||
      !shares_memory_evenly(setup, length))
    return 1;
  for (const Program& program : graph.programs) {
    if (!std::ranges::all_of(program, [&](const Task& task) { return suits_rows(task, axis); })) return 1;
  }
  const SameWork have_same_work(graph);
  for (int rank = 0; rank < graph.ranks.size(); ++rank) {
    const int first = rank - rank % length;
    if (setup.node_of(rank) != setup.node_of(first) || !have_same_work(rank, first)) return 1;
  }
  return length;
}

}  // namespace overlapsim
