#pragma once

#include <tsl/robin_map.h>

#include <vector>

#include "replay/hardware/footprints.hpp"
#include "replay/hardware/link_yields.hpp"

namespace overlapsim {

/// What the messages of a call take, beyond their bytes.
struct Effort {
  double gap = 0;       ///< Each, at a node's ports.
  double slowdown = 1;  ///< They hold everything on their way so many times as long.
};

/// Whether `mpi.receiver_copies` holds for a message in this stage, or in none. Rounds that may go in step are left
/// out.
inline bool is_between_pairs(const Stage* stage) { return stage == nullptr || stage->symmetry == Symmetry::listed; }

/// Says how long messages wait, and turns their footprints into the kernel's flows.
class Network {
 public:
  struct Posted {
    const Call& call;
    const Stage* stage;
    int destination;
    double bytes;
  };

  Network(Context& context, Resources& resources);

  Footprints& footprints() { return footprints_; }

  // A single message opens a route, and then either closes it or starts on it.
  int open_route(NodePair nodes, Buffer buffer);
  const Footprint& footprint_of(int route) const { return routes_[route].footprint; }
  void close_route(int id);
  /// Returns the route if `end_message` must follow the flow, or else `none`.
  int start_message(int id, const Posted& message, Token token);
  void end_message(int id);

  /// A round's traffic comes with its flow (`sign` 1) and goes with it (-1).
  void occupy(const Footprint& round, const Streams& streams, int sign);

  /// Counts the traffic so many times.
  void count(const Footprint& footprint, double bytes, int times = 1);
  /// Of the slowest message.
  double latency(const Footprint& footprint, double bytes) const;
  /// The same in a ring, less the part that passes while the copies within the nodes are still under way.
  double ring_latency(const Footprint& footprint, double bytes) const;
  double mean_latency(const Footprint& footprint, double bytes) const;
  /// The time that the bytes of the mean message would take alone.
  double mean_transfer(const Footprint& footprint, double bytes) const;
  /// The most that the slowest message would get alone.
  double top_rate(const Footprint& footprint, double bytes) const;
  /// `stage` is looked at only for a collective.
  Effort effort_of(const Call& call, const Stage* stage) const;
  /// `bound` is in bytes of one message a second. The messages are sent so many `times` in a row.
  void start_flow(const Footprint& footprint, double bytes, double bound, Token token, Effort effort, int times = 1);

 private:
  struct Route {
    NodePair nodes;
    bool is_kept = false;
    Footprint footprint;  ///< Of one message, less the limits of its ranks.
  };

  void occupy(const Route& route, int sign);
  double buffer_latency(const Footprint& footprint, double bytes) const;
  double seconds_within_node(const Footprint& footprint, double bytes) const;
  double route_latency(double hops, double messages) const;

  Context& context_;
  const Platform& platform_;
  Footprints footprints_;
  LinkYields yields_;
  Pool<Route> routes_;
  std::array<tsl::robin_map<std::int64_t, int, MixedHash>, 3> kept_routes_;  ///< By buffer.
  Footprint with_ranks_;
  std::vector<Use> with_turns_;
};

}  // namespace overlapsim
