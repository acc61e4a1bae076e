#include "machine/host_ranks.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "base/error.hpp"
#include "base/grid.hpp"
#include "base/names.hpp"

namespace overlapsim {
namespace {

/// Nodes fill one after another. If there are more than the ranks need, the ranks are spread evenly, as Slurm does.
std::vector<int> deal_to_nodes(int nodes, const RankCounts& job) {
  const bool is_spread = nodes > ceil_div(job.ranks, job.ranks_per_node);
  std::vector<int> entry_of;
  for (int node = 0; node < nodes; ++node) {
    entry_of.insert(entry_of.end(),
                    is_spread ? job.ranks / nodes + (node < job.ranks % nodes ? 1 : 0) : job.ranks_per_node, node);
  }
  entry_of.resize(job.ranks);
  return entry_of;
}

std::vector<int> deal_to_listed_nodes(const std::vector<HostEntry>& entries, const RankCounts& job,
                                      const std::string& origin) {
  const int listed = std::ssize(entries);
  const int needed = ceil_div(job.ranks, job.ranks_per_node);
  const int line = entries.back().line;
  if (listed < std::max(needed, job.nodes)) {
    refuse(
        "{}, line {}: the file ends after {} hosts, but the job needs {} for {} ranks at {} a node: add hosts, or "
        "raise job.ranks_per_node",
        origin, line, listed, std::max(needed, job.nodes), job.ranks, job.ranks_per_node);
  }
  if (job.nodes == 0 && listed != needed) {
    refuse(
        "{}, line {}: the file names {} hosts, but the job's {} ranks fill {} at {} a node: set job.nodes to as many "
        "as you mean to use",
        origin, line, listed, job.ranks, needed, job.ranks_per_node);
  }
  return deal_to_nodes(job.nodes == 0 ? listed : std::clamp(job.nodes, needed, job.ranks), job);
}

}  // namespace

std::vector<int> deal_ranks(const std::vector<HostEntry>& entries, const RankCounts& job, const std::string& origin) {
  std::unordered_map<std::string, int> numbers;
  std::vector<int> host_of;
  for (const HostEntry& entry : entries)
    host_of.push_back(numbers.try_emplace(host_key(entry.name), numbers.size()).first->second);
  const bool has_counts =
      std::any_of(entries.begin(), entries.end(), [](const HostEntry& entry) { return entry.slots > 0; });
  if (!has_counts && numbers.size() == entries.size()) return deal_to_listed_nodes(entries, job, origin);

  std::vector<int> entry_of;
  std::vector<int> filled(numbers.size());
  const HostEntry* overfull = nullptr;
  std::vector<int> open(entries.size());
  std::iota(open.begin(), open.end(), 0);
  while (!open.empty() && std::ssize(entry_of) < job.ranks) {
    for (const int index : open) {
      const int offered = std::min<int>(std::max(1, entries[index].slots), job.ranks - std::ssize(entry_of));
      const int taken = std::min(offered, job.ranks_per_node - filled[host_of[index]]);
      if (taken < offered && overfull == nullptr) overfull = &entries[index];
      filled[host_of[index]] += taken;
      entry_of.insert(entry_of.end(), taken, index);
    }
    std::erase_if(open,
                  [&](int index) { return !entries[index].wraps || filled[host_of[index]] == job.ranks_per_node; });
  }

  if (overfull != nullptr && (overfull->is_pinned || std::ssize(entry_of) < job.ranks)) {
    refuse("{}, line {}: {} is overfull: job.ranks_per_node is {}, and must be the most that any node has", origin,
           overfull->line, printable(overfull->name), job.ranks_per_node);
  }
  if (std::ssize(entry_of) < job.ranks) {
    refuse(
        "{}, line {}: the map ends without rank {}: the job has {} ranks. If the nodes are uneven, give the schedule "
        "its ranks or split, and not job.nodes alone",
        origin, entries.back().line, entry_of.size(), job.ranks);
  }
  // Spare slots are usual, and so is a line for each core of the nodes that the ranks need. Other spare lines belong
  // to another job's map, or to a launch node.
  const bool has_spare_hosts = std::ssize(filled) > ceil_div(job.ranks, job.ranks_per_node);
  if (!has_counts && job.nodes == 0 && has_spare_hosts && std::ssize(entries) > job.ranks) {
    refuse(
        "{}, line {}: the job has only {} ranks, and they need fewer hosts than the file names: remove the lines of "
        "other hosts",
        origin, entries[job.ranks].line, job.ranks);
  }
  return entry_of;
}

}  // namespace overlapsim
