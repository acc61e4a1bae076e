#pragma once

#include <tsl/robin_map.h>

#include <span>
#include <vector>

#include "replay/hardware/footprint.hpp"
#include "replay/hardware/resources.hpp"

namespace overlapsim {

/// Keeps each link at the share of its bandwidth that it delivers to the traffic under way. Traffic comes with `sign`
/// 1, and goes with -1.
///
/// A link loses by the pairs of nodes that crowd it. A pool of links, from one router or group to its n neighbours,
/// loses by the detours that its traffic needs. Say that the job is on b of the neighbours, and the traffic is bound
/// for d of those. Then d links lead straight there, and n - b lead round by idle neighbours. The other b - d lead by
/// way of neighbours whose own detours take half. With n = b = 7, traffic for all gets 7 links, and traffic for one
/// gets 4.
class LinkYields final : private LinkSink {
 public:
  LinkYields(Context& context, Resources& resources)
      : context_(context), resources_(resources), loss_(context.setup.platform.network.crowding_loss) {}

  /// `links` are the pair's route.
  void crowd(NodePair pair, std::span<const Use> links, int sign);
  void crowd(const Streams& streams, int sign);
  void steer(std::span<const Heading> headings, int sign);

 private:
  struct State {
    double pairs = 0;
    // Of a pool's headings.
    double aimed = 0;
    double squares = 0;  ///< Of the sums by neighbour.
    double even = 0;
    double spread = 1;
  };

  void add(Link link, double pairs) override;
  /// Whether the pair has just begun or ceased to have traffic.
  bool toggles(NodePair pair, int sign);
  void crowd_link(int resource, double pairs);
  void derate(int resource);
  State& state_of(int resource);

  Context& context_;
  Resources& resources_;
  double loss_;
  std::vector<State> states_;
  tsl::robin_map<std::int64_t, int, MixedHash> flows_between_;
  tsl::robin_map<std::int64_t, double, MixedHash> bound_for_;  ///< By pool and neighbour.
};

}  // namespace overlapsim
