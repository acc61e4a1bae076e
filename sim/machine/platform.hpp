#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "input/form.hpp"
#include "machine/algorithm_rules.hpp"
#include "machine/measured.hpp"
#include "stock/zones.hpp"

namespace overlapsim {

enum class TopologyKind { crossbar, torus, fat_tree, dragonfly, simgrid };
enum class Routing { fixed, adaptive };
enum class ProgressMode { on_call, receiver, async, thread };

/// Whether it has links between switches, which a job shares with others.
inline bool has_switches(TopologyKind kind) {
  return kind == TopologyKind::fat_tree || kind == TopologyKind::dragonfly;
}

inline bool needs_calls(ProgressMode mode) { return mode == ProgressMode::on_call || mode == ProgressMode::receiver; }

extern const Names<TopologyKind> topology_names;

/// A node has one for every so many cores.
struct CacheSpec {
  double size = 0;
  double bandwidth = 0;
  int cores = 0;
  double core_bandwidth = unlimited;
  bool fills_first = false;  ///< It is a fast memory, and holds data until it is full.
};

/// The GPUs of a node. Its ranks take them in turn.
struct GpuSpec {
  int count = 0;
  double speed = 0;
  double memory = unlimited;
  double memory_bandwidth = unlimited;
  double launch = 0;
  double start_latency = 0;
  double copy_latency = 0;
  double sync_latency = 0;
  int queue = 1024;
  double host_bandwidth = unlimited;
  double link_bandwidth = unlimited;
};

struct NodeSpec {
  int cores = 0;
  double core_speed = 0;
  double memory = unlimited;
  double memory_bandwidth = unlimited;
  double core_bandwidth = unlimited;
  int domains = 1;
  std::vector<CacheSpec> caches;  ///< From the one with the least room for a core.
  double fork_join = 0;
  double fork_join_per_doubling = 0;
  double span_penalty = 0;
  GpuSpec gpus;

  bool prices_traffic() const { return memory_bandwidth != unlimited || core_bandwidth != unlimited; }
};

struct NetworkSpec {
  TopologyKind topology = TopologyKind::crossbar;
  Routing routing = Routing::fixed;
  double link_bandwidth = 0;
  double hop_latency = 0;
  double injection_bandwidth = unlimited;
  double message_gap = 0;
  int cached_connections = 4096;
  double connection_miss = 0;
  double crowding_loss = 0;
  int nics = 1;

  // fat tree and dragonfly
  double scatter = 0;
  double background_load = 0;
  double queue_latency = 0;

  int nodes = 0;  ///< Of a crossbar.

  // torus
  Shape shape;
  std::vector<bool> wrap;
  bool job_wraps = false;
  int job_wraps_from = 1;
  Shape router;
  std::vector<double> axis_bandwidth;  ///< Of all the `axis_links` together.
  Shape axis_links;
  Shape unit;  ///< Of Tofu.
  int rings_from = std::numeric_limits<int>::max();

  // fat tree
  Shape down;
  Shape up;
  double taper = 0;  ///< 0 if `up` stands as written.

  // dragonfly
  int groups = 0;
  Shape routers;
  int nodes_per_router = 1;
  int global_links = 1;
  bool gateways_by_group = false;
  std::vector<double> local_bandwidth;  ///< By axis of a group.
  double global_bandwidth = 0;
  std::optional<double> detour_share;

  // simgrid
  std::string xml;
  std::shared_ptr<const Zones> zones;
};

extern const Names<ProgressMode> progress_names;

/// What holds for messages between nodes from one size up.
struct SizeRange {
  double from = 0;
  double extra_latency = 0;
  double link_share = 1;  ///< Of the slowest link on its way: the most that one message can move.
};

struct MpiSpec {
  double latency = 0;
  std::vector<SizeRange> by_size;  ///< In rising order.
  double overhead = 0;
  std::map<CollectiveOp, double> collective_latency;
  double eager_limit = -1;
  ProgressMode progress = ProgressMode::on_call;
  double rank_bandwidth = unlimited;
  double alltoall_bandwidth = unlimited;
  std::optional<double> node_eager_limit;
  std::optional<ProgressMode> node_progress;
  double node_latency = 0;
  double node_bandwidth = unlimited;
  double memory_traffic = 0;
  double copy_bandwidth = unlimited;
  double copy_startup = 0;
  bool receiver_copies = false;
  double copy_overhead = 0;
  double pack_latency = 0;
  std::optional<double> offload_up_to;
  double offload_latency = 0;
  double reduce_bandwidth = unlimited;

  bool gpu_aware = true;
  double gpu_latency = 0;
  double gpu_overhead = 0;

  std::string library = "mpich";
  AlgorithmTable algorithms;  ///< The platform's own rules, and once a scenario is prepared, its library's after them.
  SwitchPoints switch_points;

  bool is_eager(double bytes, bool is_within_node) const {
    return bytes <= (is_within_node ? node_eager_limit.value_or(eager_limit) : eager_limit);
  }

  /// A progress thread serves the messages within a node as well.
  ProgressMode progress_of(bool is_within_node) const {
    return is_within_node && progress != ProgressMode::thread ? node_progress.value_or(progress) : progress;
  }

  /// Of one message within a node, alone and after its latency.
  double copy_seconds(double bytes) const {
    return (is_eager(bytes, true) ? 0 : copy_startup) + bytes / copy_bandwidth;
  }

  double latency_of(CollectiveOp op) const {
    const auto found = collective_latency.find(op);
    return found == collective_latency.end() ? 0 : found->second;
  }

  SizeRange range_of(double bytes) const {
    SizeRange found;
    for (const SizeRange& range : by_size) {
      if (range.from <= bytes) found = range;
    }
    return found;
  }
};

struct StorageSpec {
  double bandwidth = unlimited;
  double node_bandwidth = unlimited;
  double latency = 0;
};

struct Platform {
  std::string name = "unnamed";
  std::string description;
  NodeSpec node;
  NetworkSpec network;
  MpiSpec mpi;
  StorageSpec storage;
  MeasuredSpec measured;

  /// What a GPU's buffer adds to a message's overhead. To pass an eager message through the host, a library copies it
  /// in a blocking call.
  double gpu_overhead(bool is_eager) const {
    return !is_eager ? mpi.gpu_overhead : (mpi.gpu_aware ? 0 : node.gpus.copy_latency);
  }
};

/// Reads a platform whose `extends` has been resolved.
Platform read_platform(const Value& object);

/// Checks the keys that one layer of an `extends` chain holds.
void check_platform_layer(const Value& object);

std::vector<FieldHelp> platform_help();

/// The `network` keys that only this topology has.
std::vector<std::string> topology_keys(TopologyKind topology);

double node_count(const NetworkSpec& network);

/// One way, across the narrowest cut into halves.
double bisection_bandwidth(const NetworkSpec& network);

}  // namespace overlapsim
