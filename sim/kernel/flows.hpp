#pragma once

#include <limits>
#include <span>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "kernel/event_queue.hpp"
#include "kernel/sharing.hpp"
#include "kernel/token.hpp"

namespace overlapsim {

/// Follows how far each flow has come, at the rates that `Sharing` gives, and sets alarms for their ends.
///
/// The flows that one bottleneck holds all move alike, so they share a meter, as in fair queueing (Demers, Keshav and
/// Shenker, SIGCOMM 1989). A flow of 5 MB that joins at a reading of 2 MB ends at 7 MB, whatever the rate does
/// meanwhile. A new rate then costs one alarm, however many flows have it.
class Flows {
 public:
  Flows(Sharing& sharing, EventQueue<Token>& queue) : sharing_(sharing), queue_(queue) {}

  /// Returns the flow's convoy.
  int start(std::span<const Use> uses, double amount, double bound, Token token, double now);
  /// Returns the amount that was left.
  double cancel(int convoy, Token token, double now);

  /// Gives the flows their new rates, before time moves on.
  void share_out(double now);

  static bool is_alarm(Token token) { return token.kind >= convoy_alarm; }
  /// Ends the flows that are due by `horizon`, and appends their tokens.
  void on_alarm(const EventQueue<Token>::Event& alarm, double horizon, std::vector<Token>& ended);

 private:
  static constexpr std::uint32_t convoy_alarm = 254;
  static constexpr std::uint32_t bottleneck_alarm = 255;
  static constexpr double never = std::numeric_limits<double>::infinity();

  struct Meter {
    double reading = 0;  ///< At `since`.
    double since = 0;
    double rate = 0;
    double alarm = never;  ///< When the queue will next bring it up: never after its first flow's end.

    double at(double now) const { return reading + rate * (now - since); }
    double date_of(double goal) const { return rate > 0 ? since + (goal - reading) / rate : never; }
  };

  struct Flow {
    double goal;  ///< On its convoy's meter.
    Token token;

    bool operator<(const Flow& other) const { return goal > other.goal; }
  };

  struct Convoy {
    Meter meter;         ///< Stands still while the convoy is held, and its bottleneck's meter is then added to it.
    int held_by = none;  ///< Among the bottlenecks.
    int place = 0;       ///< In its heap.
    boost::container::small_vector<Flow, 1> flows;  ///< A heap, with the first to end on top.
  };

  struct Held {
    double goal;  ///< Of the convoy's first flow, on the bottleneck's meter.
    int convoy;
  };

  struct Bottleneck {
    Meter meter;
    std::vector<Held> heap;
  };

  double progress(const Convoy& convoy, double now) const;
  int bottleneck_at(int resource);
  void move_to_bottleneck(int id, double now);
  void release(Convoy& convoy);
  void sift(Bottleneck& bottleneck, int place, Held held);
  void on_first_changed(int id);
  void end_first(int id, std::vector<Token>& ended);
  void set_alarm(Meter& meter, double goal, Token token);

  Sharing& sharing_;
  EventQueue<Token>& queue_;
  std::vector<Convoy> convoys_;
  std::vector<Bottleneck> bottlenecks_;
  std::vector<int> by_resource_;  ///< Its place among the bottlenecks, once it has been one.
  std::vector<int> opened_;       ///< Convoys that have no rate yet.
};

}  // namespace overlapsim
