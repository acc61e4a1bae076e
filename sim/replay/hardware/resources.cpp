#include "replay/hardware/resources.hpp"

#include <algorithm>
#include <array>

#include "machine/cores.hpp"

namespace overlapsim {
namespace {

/// Loads that differ by rounding alone count as equal, so that the same links are named with and without shortcuts.
bool is_busier(double use, double other) { return use > other * (1 + 1e-9); }

}  // namespace

Resources::Resources(Context& context) : context_(context), link_kinds_(std::ssize(context.setup.topology().kinds())) {
  const int nodes = context.setup.topology().nodes().size();
  const int row = context.folding.row_length();
  for (const LinkKind& kind : context.setup.topology().kinds()) {
    tables_.push_back({kind.bandwidth, ceil_div(nodes, kind.span) * kind.count,
                       context.folding.copies_within(kind.span) / kind.parallel, kind.joins_switches, row});
  }
  const Platform& platform = context.setup.platform;
  const double message_rate = platform.network.message_gap > 0 ? 1 / platform.network.message_gap : unlimited;
  for (const double capacity :
       {platform.network.injection_bandwidth, platform.network.injection_bandwidth, platform.mpi.node_bandwidth,
        platform.node.memory_bandwidth, platform.storage.node_bandwidth, message_rate, message_rate}) {
    tables_.push_back({.capacity = capacity, .size = nodes, .sharers = row});
  }
  tables_.push_back({platform.storage.bandwidth, 1});
  const NodeSpec& node = platform.node;
  const Cores cores(node, context.setup.job);
  memory_tables_.push_back(
      {node.memory_bandwidth / node.cores / cores.sharers_in_row(node.cores / node.domains, row), node.domains});
  for (const CacheSpec& cache : node.caches)
    memory_tables_.push_back(
        {cache.bandwidth / cores.sharers_in_row(cache.cores, row), ceil_div(node.cores, cache.cores)});
  const int ranks = context.folding.size();
  rank_tables_ = {{{platform.mpi.rank_bandwidth, ranks},
                   {platform.mpi.rank_bandwidth, ranks},
                   {platform.mpi.alltoall_bandwidth, ranks},
                   {platform.mpi.receiver_copies ? platform.mpi.copy_bandwidth : unlimited, ranks}}};
  if (first_gpu_task(context.setup.graph) == nullptr) return;
  const GpuSpec& gpus = platform.node.gpus;
  on_node_ = std::make_unique<NodeRanks>(context.setup);
  const Table link{gpus.link_bandwidth, nodes * gpus.count};
  const Table to_host{gpus.host_bandwidth, nodes * gpus.count};
  gpu_tables_ = {link, link, to_host, to_host};
}

int Resources::slot_of(Link link) const {
  const LinkKind& kind = context_.setup.topology().kinds()[link.kind];
  const Folding& folding = context_.folding;
  const int node = folding.slice() && kind.joins_switches ? link.node : folding.first_like(link.node);
  return (kind.span == 1 ? node : node / kind.span) * kind.count + link.index;
}

Use Resources::of_link(Link link) { return {find(tables_[link.kind], slot_of(link)), tables_[link.kind].weight}; }

int Resources::of_file_system() { return tables_.back().capacity == unlimited ? none : find(tables_.back(), 0); }

int Resources::create(Table& table, int slot) {
  table.resources.resize(table.size, none);
  return table.resources[slot] = add(capacity(table, slot) / table.sharers);
}

int Resources::of_part(PartTable& table, int node, int index) {
  const auto [entry, is_new] =
      table.resources.try_emplace(1L * context_.folding.first_like(node) * table.count + index);
  return is_new ? entry->second = add(table.capacity) : entry->second;
}

int Resources::add(double capacity) {
  context_.tally.carried.resize(++count_);
  return context_.kernel.sharing().add_resource(capacity);
}

double Resources::capacity(const Table& table, int slot) const {
  if (!table.is_shared) return table.capacity;
  return table.capacity *
         (1 - context_.setup.placement.tenancy.load_on(static_cast<int>(&table - tables_.data()), slot));
}

Carried Resources::carried(const Table& table, int slot) const {
  if (table.resources.empty() || table.resources[slot] == none) return {};
  const Carried& simulated = context_.tally.carried[table.resources[slot]];
  return {.bytes = simulated.bytes * table.sharers, .load = simulated.load * table.sharers};
}

int Resources::busiest_slot(const Table& table) const {
  int busiest = 0;
  for (int slot = 0; slot < std::ssize(table.resources); ++slot) {
    if (is_busier(busy_seconds(table, slot), busy_seconds(table, busiest))) busiest = slot;
  }
  return busiest;
}

void Resources::write_gpu_links(Outcome& outcome) const {
  static constexpr std::array labels{"link out of GPU", "link into GPU", "host link out of GPU", "host link into GPU"};
  const int count = context_.setup.platform.node.gpus.count;
  for (std::size_t part = 0; part < labels.size(); ++part) {
    const Table& table = gpu_tables_.at(part);
    const int busiest = busiest_slot(table);
    if (carried(table, busiest).bytes == 0) continue;
    outcome.busiest_links.push_back({fmt::format("{} {} of node {}", labels.at(part), busiest % count, busiest / count),
                                     labels.at(part), carried(table, busiest).bytes,
                                     busy_seconds(table, busiest) / outcome.time});
  }
}

void Resources::write(Outcome& outcome, bool with_torus_use) const {
  static constexpr std::array<const char*, 3> part_labels{"sending port", "receiving port", "within node"};
  const Topology& topology = context_.setup.topology();
  const auto use_of = [&](const Table& table, int slot) {
    return outcome.time > 0 ? busy_seconds(table, slot) / outcome.time : 0;
  };
  for (int kind = 0; kind < link_kinds_ + std::ssize(part_labels); ++kind) {
    const Table& table = tables_[kind];
    const std::string label = kind < link_kinds_ ? topology.kinds()[kind].label : part_labels.at(kind - link_kinds_);
    const int busiest = busiest_slot(table);
    if (carried(table, busiest).bytes == 0) continue;
    std::string name = fmt::format("{} {}", label, busiest);
    if (kind < link_kinds_) {
      const LinkKind& links = topology.kinds()[kind];
      name = topology.link_name({kind, busiest / links.count * links.span, busiest % links.count});
    }
    outcome.busiest_links.push_back({name, label, carried(table, busiest).bytes, use_of(table, busiest)});
  }
  static constexpr std::array<const char*, 3> rank_labels{"sending rank", "receiving rank",
                                                          "alltoall_bandwidth of rank"};
  for (std::size_t part = 0; part < rank_labels.size(); ++part) {
    const Table& table = rank_tables_.at(part);
    const int busiest = busiest_slot(table);
    if (carried(table, busiest).bytes == 0) continue;
    const char* label = rank_labels.at(part);
    outcome.busiest_links.push_back({fmt::format("{} {}", label, context_.folding.rank(Representative{busiest})), label,
                                     carried(table, busiest).bytes, use_of(table, busiest)});
  }
  write_gpu_links(outcome);
  std::stable_sort(outcome.busiest_links.begin(), outcome.busiest_links.end(),
                   [](const LinkOutcome& one, const LinkOutcome& other) { return is_busier(one.use, other.use); });

  if (!with_torus_use || context_.setup.platform.network.topology != TopologyKind::torus) return;
  outcome.torus_use.assign(topology.nodes().axes(), std::vector<double>(topology.nodes().size()));
  for (int kind = 0; kind < link_kinds_; ++kind) {
    std::vector<double>& uses = outcome.torus_use[topology.kinds()[kind].axis];
    for (int node = 0; node < topology.nodes().size(); ++node) {
      for (const int index : {0, 1})
        uses[node] = std::max(uses[node], use_of(tables_[kind], slot_of({kind, node, index})));
    }
  }
}

}  // namespace overlapsim
