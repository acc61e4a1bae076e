#pragma once

#include <array>
#include <memory>
#include <unordered_map>
#include <vector>

#include "replay/context.hpp"

namespace overlapsim {

/// What each node has one of.
enum class NodePart { port_out, port_in, in_node_copies, memory, storage_link, send_turns, receive_turns };

/// And each rank.
enum class RankPart { out, in, alltoall, copies };

/// And each GPU.
enum class GpuPart { link_out, link_in, to_host, from_host };

/// The kernel's resource for each class of links and node parts, made when it is first used.
class Resources {
 public:
  explicit Resources(Context& context);

  /// With the weight that one message over the link has on it.
  Use of_link(Link link);

  /// `none` for what has no limit.
  int of_node(NodePart part, int node) {
    Table& table = tables_[link_kinds_ + static_cast<int>(part)];
    return table.capacity == unlimited ? none : find(table, context_.folding.first_like(node));
  }
  int of_rank(RankPart part, int rank) {
    Table& table = rank_tables_.at(static_cast<int>(part));
    return table.capacity == unlimited ? none : find(table, static_cast<int>(context_.folding.representative_of(rank)));
  }
  /// Of a rank's GPU, among those of all nodes.
  int gpu_of(int rank) const {
    const int count = context_.setup.platform.node.gpus.count;
    return context_.folding.first_like(context_.setup.node_of(rank)) * count + on_node_->slot(rank) % count;
  }
  int of_gpu(GpuPart part, int rank) {
    Table& table = gpu_tables_.at(static_cast<int>(part));
    return table.capacity == unlimited ? none : find(table, gpu_of(rank));
  }
  /// Its capacity is one core's share of the node's memory bandwidth, so a weight is per core of the domain.
  int of_domain(int node, int domain) { return of_part(memory_tables_.front(), node, domain); }
  int of_cache(int level, int node, int index) { return of_part(memory_tables_[level + 1], node, index); }
  int of_file_system();

  int count() const { return count_; }

  /// Fills in the outcome's links from the tally.
  void write(Outcome& outcome, bool with_torus_use) const;

 private:
  struct Table {
    double capacity = 0;
    int size = 0;
    double weight = 1;
    bool is_shared = false;  ///< With other jobs.
    int sharers = 1;         ///< The ranks of a folded row. The one that is simulated gets its part of the capacity.
    std::vector<int> resources{};
  };
  /// Of which each node has several.
  struct PartTable {
    double capacity = 0;
    int count = 1;
    std::unordered_map<std::int64_t, int> resources{};
  };

  int of_part(PartTable& table, int node, int index);
  int add(double capacity);
  double capacity(const Table& table, int slot) const;

  int find(Table& table, int slot) {
    return table.resources.empty() || table.resources[slot] == none ? create(table, slot) : table.resources[slot];
  }
  int create(Table& table, int slot);
  int slot_of(Link link) const;
  void write_gpu_links(Outcome& outcome) const;
  int busiest_slot(const Table& table) const;
  Carried carried(const Table& table, int slot) const;
  double busy_seconds(const Table& table, int slot) const { return carried(table, slot).load / capacity(table, slot); }

  Context& context_;
  int link_kinds_;
  std::vector<Table> tables_;  ///< Kinds of link, then node parts, then the file system.
  std::array<Table, 4> rank_tables_;
  std::array<Table, 4> gpu_tables_;
  std::unique_ptr<NodeRanks> on_node_;    ///< Only for a graph that needs GPUs.
  std::vector<PartTable> memory_tables_;  ///< The domains, then each level of cache.
  int count_ = 0;
};

}  // namespace overlapsim
