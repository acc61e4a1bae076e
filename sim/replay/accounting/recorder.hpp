#pragma once

#include <deque>
#include <map>
#include <vector>

#include "collectives/lowering.hpp"
#include "replay/accounting/outcome.hpp"
#include "replay/shortcuts/folding.hpp"

namespace overlapsim {

/// What to record beside the totals.
struct Recording {
  std::vector<int> traced_ranks;
  int traced_steps = 0;
  bool critical_path = false;
  bool torus_use = false;
};

/// Keeps the timelines of a few ranks, and for the critical path, what led to each event.
class Recorder {
 public:
  Recorder(const Recording& recording, const Folding& folding);

  bool traces_step(int step) const { return step < recording_.traced_steps; }
  bool traces(Representative who, int step) const { return traces_step(step) && is_traced_[who]; }
  void add_span(Representative who, const Span& span);
  void add_message(Representative who, const Transfer& transfer, const Grid& ranks);
  /// One of a member's sends in a round, or with `none` all of them. Without a stage, the whole collective.
  void add_round(Representative who, const Transfer& transfer, const Lowering::Kind& kind, const Stage* stage,
                 int round, int send);

  /// Notes that something of `stage`, which the event `cause` set off, ends now. Returns this event.
  int note_event(int cause, int stage, double now) {
    if (!recording_.critical_path) return none;
    events_.push_back({now, cause, stage});
    return static_cast<int>(events_.size()) - 1;
  }

  /// Gives each traced rank its representative's timeline, and follows the path back from `last_event`.
  void write(Outcome& outcome, int last_event) const;

 private:
  struct Event {
    double date;
    int cause;
    int stage;
  };

  void check_size() const;

  const Recording& recording_;
  std::multimap<Representative, int> traced_ranks_;
  ByRepresentative<bool> is_traced_;
  std::vector<std::pair<Representative, Span>> spans_;
  std::vector<Transfer> transfers_;
  std::deque<Event> events_;
};

}  // namespace overlapsim
