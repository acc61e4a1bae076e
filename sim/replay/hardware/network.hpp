#pragma once

#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "replay/hardware/resources.hpp"

namespace overlapsim {

/// What some messages of one size, moving in step, take of the machine.
struct Footprint {
  using Uses = boost::container::small_vector<Use, 3>;

  Uses uses;
  double slowest_link = unlimited;
  double messages = 0;
  double shares = 0;  ///< Of that size, summed over the messages.
  double crossings = 0;
  double hops = 0;
  double in_node = 0;    ///< Of the messages.
  int most_hops = none;  ///< `none` if no message leaves its node.
  int first_links = 0;   ///< Of a single message: so many of its uses are links.

  /// Keeps the buffer.
  void clear() {
    uses.clear();
    slowest_link = unlimited;
    messages = shares = crossings = hops = in_node = 0;
    most_hops = none;
  }
};

/// Messages between the same two nodes.
struct Bundle {
  int from_node = none;
  int to_node = none;
  double messages = 0;
  double shares = 0;
};

/// Turns messages between nodes into footprints, and footprints into the kernel's flows.
class Network final : private LinkSink {
 public:
  Network(Context& context, Resources& resources);

  // Adding to a footprint must end before adding to another begins.
  void add_bundle(Footprint& footprint, const Bundle& bundle);
  /// From every rank of `from` to every other rank of `to`, which holds `from`. Both are sorted by node.
  void add_all_pairs(Footprint& footprint, std::span<const Endpoint> from, std::span<const Endpoint> to);

  /// How many pairs of nodes use each link. Empty where crowding costs nothing.
  std::vector<Use> streams(std::vector<std::pair<int, int>> node_pairs);
  std::vector<Use> streams(std::vector<Endpoint> from, std::vector<Endpoint> to);

  /// Streams come with a flow (`sign` 1) and go with it (-1).
  void crowd(std::span<const Use> streams, int sign);
  /// A message is a stream only if no other is under way between the same two nodes.
  void crowd(const Footprint& message, int from_node, int to_node, int sign);

  /// Counts the traffic so many times.
  void count(const Footprint& footprint, double bytes, int times = 1);
  /// Of the slowest message.
  double latency(const Footprint& footprint, double bytes) const;
  double mean_latency(const Footprint& footprint, double bytes) const;
  /// The most that the slowest message would get alone.
  double top_rate(const Footprint& footprint, double bytes) const;
  void start_flow(const Footprint& footprint, double bytes, double bound, Token token);

 private:
  void add(Link link, double messages) override;
  void add_use(int resource, double weight);
  void add_ends(int node, double sent, double received, double within);

  Context& context_;
  Resources& resources_;
  const Platform& platform_;
  Footprint* footprint_ = nullptr;
  std::vector<int> place_;  ///< By resource: where it is in the footprint's uses, if it is there.
  std::vector<double> crowds_;
  std::unordered_map<std::int64_t, int> messages_between_;
};

}  // namespace overlapsim
