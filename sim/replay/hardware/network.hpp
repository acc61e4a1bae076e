#pragma once

#include <span>
#include <vector>

#include "replay/hardware/link_yields.hpp"

namespace overlapsim {

/// Messages between the same two nodes.
struct Bundle {
  NodePair nodes;
  double messages = 0;
  double shares = 0;
};

/// What the messages of a call take, beyond their bytes.
struct Effort {
  double gap = 0;       ///< Each, at a node's ports.
  double slowdown = 1;  ///< They hold everything on their way so many times as long.
};

/// Turns messages between nodes into footprints, and footprints into the kernel's flows.
class Network final : private LinkSink {
 public:
  Network(Context& context, Resources& resources);

  // Adding to a footprint must end before adding to another begins.
  void add_bundle(Footprint& footprint, const Bundle& bundle);
  /// From every rank of `from` to every other rank of `to`, which holds `from`. Both are sorted by node.
  void add_all_pairs(Footprint& footprint, std::span<const Endpoint> from, std::span<const Endpoint> to);
  // A rank's shares of the traffic between nodes.
  void add_sender(Footprint& footprint, int rank, double shares, const Task& task);
  void add_receiver(Footprint& footprint, int rank, double shares);

  /// Both are empty where crowding costs nothing.
  Streams streams(std::vector<NodePair> pairs);
  Streams streams(std::vector<Endpoint> from, std::vector<Endpoint> to);

  // Traffic comes with its flow (`sign` 1) and goes with it (-1).
  void occupy(const Footprint& message, NodePair nodes, int sign);
  void occupy(const Footprint& round, const Streams& streams, int sign);

  /// Counts the traffic so many times.
  void count(const Footprint& footprint, double bytes, int times = 1);
  /// Of the slowest message.
  double latency(const Footprint& footprint, double bytes) const;
  double mean_latency(const Footprint& footprint, double bytes) const;
  /// The most that the slowest message would get alone.
  double top_rate(const Footprint& footprint, double bytes) const;
  /// `stage` is looked at only for a collective.
  Effort effort_of(const Call& call, const Stage* stage) const;
  /// `bound` is in bytes of one message a second. The messages are sent so many `times` in a row.
  void start_flow(const Footprint& footprint, double bytes, double bound, Token token, Effort effort, int times = 1);

 private:
  void add(Link link, double messages) override;
  void aim(Link pool, int node, double messages) override;
  double route_latency(double hops, double messages) const;
  void add_turns(int node, double sent, double received);
  void add_use(int resource, double weight);
  void add_ends(int node, double sent, double received, double within);

  Context& context_;
  Resources& resources_;
  const Platform& platform_;
  Footprint* footprint_ = nullptr;
  std::vector<int> place_;  ///< By resource: where it is in the footprint's uses, if it is there.
  LinkYields yields_;
  bool may_share_pairs_;  ///< Whether two flows can join the same nodes at once.
  std::vector<Use> with_turns_;
};

}  // namespace overlapsim
