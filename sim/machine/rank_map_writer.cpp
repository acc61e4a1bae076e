#include <algorithm>

#include "machine/rank_map.hpp"

namespace overlapsim {
namespace {

/// The ranks of each of the allocation's nodes, in the block's order, up to the last node that has any.
std::vector<std::vector<int>> ranks_by_node(const Placement& placement) {
  const std::vector<int> nodes = placement.allocation.free_nodes();
  std::vector<std::vector<int>> ranks(nodes.size());
  for (int rank = 0; rank < placement.allocation.ranks; ++rank) {
    ranks[std::lower_bound(nodes.begin(), nodes.end(), placement.block_node(rank)) - nodes.begin()].push_back(rank);
  }
  while (ranks.back().empty()) ranks.pop_back();
  return ranks;
}

std::string write_coordinates(const Placement& placement, bool with_core) {
  std::string text;
  std::vector<int> filled(placement.allocation.block.size());
  for (int rank = 0; rank < placement.allocation.ranks; ++rank) {
    const int node = placement.block_node(rank);
    const Shape coordinates = placement.allocation.block.coordinates(node);
    if (!with_core) {
      text += coordinates_text(coordinates) + "\n";
      continue;
    }
    for (const int coordinate : coordinates) text += std::to_string(coordinate) + " ";
    text += std::to_string(filled[node]++) + "\n";
  }
  return text;
}

std::string write_slurm(const Placement& placement, const std::vector<std::string>& hosts) {
  const auto ranks = ranks_by_node(placement);
  const bool has_gaps = std::ssize(ranks) > placement.allocation.nodes;
  if (hosts.size() < ranks.size() && (!hosts.empty() || has_gaps)) {
    refuse("the placement spans {} nodes, but --hosts names {}: list every host of the job", ranks.size(),
           hosts.size());
  }
  std::vector<std::string> lines(placement.allocation.ranks);
  for (std::size_t node = 0; node < ranks.size(); ++node) {
    for (const int rank : ranks[node]) lines[rank] = hosts.empty() ? fmt::format("node{}", node) : hosts[node];
  }
  return joined(lines, "\n") + "\n";
}

std::string write_cray(const Placement& placement) {
  const auto ranks = ranks_by_node(placement);
  std::string text;
  for (const std::vector<int>& on_node : ranks) {
    if (std::ssize(on_node) < placement.allocation.ranks_per_node && &on_node != &ranks.back()) {
      refuse("a Cray rank order fills each node in turn, and this placement leaves room on some: use another format");
    }
    for (const int rank : on_node) text += std::to_string(rank) + (rank == on_node.back() ? "\n" : ",");
  }
  return text;
}

}  // namespace

std::string write_rank_map(const Placement& placement, MapFormat format, const std::vector<std::string>& hosts) {
  if (format == MapFormat::slurm) return write_slurm(placement, hosts);
  if (format == MapFormat::cray) return write_cray(placement);
  return write_coordinates(placement, format == MapFormat::blue_gene);
}

}  // namespace overlapsim
