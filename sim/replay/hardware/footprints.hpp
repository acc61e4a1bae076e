#pragma once

#include <span>
#include <vector>

#include "replay/hardware/footprint.hpp"
#include "replay/hardware/resources.hpp"

namespace overlapsim {

/// Messages between the same two nodes.
struct Bundle {
  NodePair nodes;
  double messages = 0;
  double shares = 0;
};

/// A few of many numbered things, each with a value, in the order of their first use.
template <class Value>
class SparseList {
 public:
  struct Entry {
    int key;
    Value value{};
  };

  Value& operator[](int key) {
    if (key >= std::ssize(places_) || places_[key] == none) insert(key);
    return entries_[places_[key]].value;
  }
  const std::vector<Entry>& entries() const { return entries_; }
  void clear() {
    for (const Entry& entry : entries_) places_[entry.key] = none;
    entries_.clear();
  }

 private:
  void insert(int key) {
    if (key >= std::ssize(places_)) places_.resize(key + 1, none);
    places_[key] = static_cast<int>(entries_.size());
    entries_.push_back({key});
  }

  std::vector<int> places_;
  std::vector<Entry> entries_;
};

/// Turns messages between nodes into footprints. Adding to one must end before adding to another begins.
class Footprints final : private LinkSink {
 public:
  Footprints(Context& context, Resources& resources);

  /// To an empty footprint.
  void add_message(Footprint& footprint, NodePair nodes);

  /// Bundles are summed by node, and by the leaf switches at their ends, so that few routes are needed. That works best
  /// if those from one leaf come in a row. `end_bundles` must follow the last.
  void add_bundle(Footprint& footprint, const Bundle& bundle);
  void end_bundles(Footprint& footprint);

  /// From every rank of `from` to every other rank of `to`, which holds `from`. Both are sorted by node.
  void add_all_pairs(Footprint& footprint, std::span<const Endpoint> from, std::span<const Endpoint> to);

  /// Whether a rank's traffic between nodes has limits of its own. The next two add its shares of that.
  bool limits_ranks() const { return limits_ranks_; }
  void add_sender(Footprint& footprint, int rank, double shares, const Task& task);
  void add_receiver(Footprint& footprint, int rank, double shares);
  Buffer buffer_of(const Task& task) const {
    return !task.has_gpu_buffer ? Buffer::host : (platform_.mpi.gpu_aware ? Buffer::gpu : Buffer::staged);
  }
  /// What a rank's GPU sends or receives of a footprint's messages, in shares that stay `within` its node and that
  /// go `beyond`.
  void add_gpu_end(Footprint& footprint, int rank, bool sends, double within, double beyond);
  /// Of a single message within a node: the core that copies it.
  void add_copier(Footprint& footprint, int rank, double bytes);

  /// Both are empty where crowding costs nothing.
  Streams streams(std::vector<NodePair> pairs);
  Streams streams(std::vector<Endpoint> from, std::vector<Endpoint> to);

 private:
  struct NodeSums {
    double sent_messages = 0;
    double sent = 0;  ///< In shares, as is `received`.
    double received_messages = 0;
    double received = 0;
  };

  void add(Link link, double messages) override;
  void aim(Link pool, int node, double messages) override;
  void route(const Bundle& bundle);
  void route_copies(NodePair nodes, Slice slice);
  void route_from_leaf();
  void add_node_links();
  void add_turns(int node, double sent, double received);
  void add_use(int resource, double weight);
  void add_ends(int node, double sent, double received, double within);

  Context& context_;
  Resources& resources_;
  const Platform& platform_;
  bool limits_ranks_;
  bool may_share_pairs_;  ///< Whether two flows can join the same nodes at once.
  int leaf_span_;
  Footprint* footprint_ = nullptr;
  std::vector<int> place_;  ///< By resource: where it is in the footprint's uses, if it is there.

  SparseList<NodeSums> by_node_;
  int sending_leaf_ = 0;          ///< Its first node.
  SparseList<Bundle> from_leaf_;  ///< By the receiving leaf, with the nodes of any one bundle.
  bool skips_node_links_ = false;
};

}  // namespace overlapsim
