#pragma once

#include <optional>
#include <vector>

#include "graph/rhythm.hpp"
#include "replay/context.hpp"

namespace overlapsim {

/// Finds stretches in which a run repeats itself, and takes them out.
///
/// Time is cut into windows, each ending when one rank, the pacer, has done so many more steps. If every rank's events
/// fall at the same times in two windows in a row, and no backlog of messages grows, the machine is in the same state
/// at both ends of the second. Each further window is then the same, for as long as the steps hold the same tasks.
///
/// Take 1,000 steps of 2 ms, a task that runs in step 499 alone, and windows of one step. At 6 ms the third window has
/// matched the second, and the ranks are in steps 3 and 4. The first step that no rank has begun is 5, and the first
/// that differs is 499. So 494 windows are skipped: each rank goes on from step 4 to step 499, and 988 ms and 494
/// times the window's tally are added to the result. The search then begins anew, and skips most of the rest.
class Repeats {
 public:
  /// The steps from `from` up to `to` are not run.
  struct Skip {
    int from = 0;
    int to = 0;
  };

  /// All that the skipped steps would have added.
  struct Skipped {
    int steps = 0;
    double time = 0;
    Tally tally;
  };

  /// Messages and launches that belong to no rank's present step can carry the past into a window.
  struct Backlog {
    int open_messages = 0;
    /// By stream. With a full queue their sum is steady, even while one stream drains and another falls behind.
    std::vector<int> launches;
    int oldest_moving_step = 0;
  };

  /// The first `kept_steps` are always run, for a timeline.
  Repeats(Context& context, bool may_skip, int kept_steps);

  /// Adds an event to the rank's fingerprint of this window: the sums of its events' weights, and of their weighted
  /// times from the window's start. If one event comes 1 ns later than before, the second sum grows by at least that.
  void note(Representative who, int task) {
    if (prints_.empty()) return;
    const double weight = 1 + (task * 40503U & 1023U) / 1024.0;  // Unequal, so that opposite drifts do not cancel.
    prints_[who].weight += weight;
    prints_[who].moment += weight * (context_.now() - window_start_);
  }

  /// Whether `close_window` is due.
  bool is_at_boundary(const ByRepresentative<int>& step_of) const {
    return !prints_.empty() && step_of[pacer_] >= boundary_;
  }

  std::optional<Skip> close_window(const ByRepresentative<int>& step_of, const Backlog& backlog);
  /// Ends the search.
  void close() { prints_ = {}; }
  const Skipped& skipped() const { return skipped_; }

 private:
  struct Print {
    double weight = 0;
    double moment = 0;
    int step = 0;  ///< At the window's start.
  };

  bool repeats(const ByRepresentative<int>& step_of) const;
  int first_odd_step(int from) const;
  std::optional<Skip> skip(const ByRepresentative<int>& step_of, int oldest_moving_step);
  void open_window(const ByRepresentative<int>& step_of);

  Context& context_;
  int steps_;
  int kept_steps_;
  std::vector<Rhythm> rhythms_;
  int period_ = 0;  ///< Every window is a multiple of it.
  ByRepresentative<Print> prints_;
  ByRepresentative<Print> earlier_;
  Representative pacer_{0};
  int windows_ = 0;  ///< Since the search began.
  int window_steps_ = 0;
  int boundary_ = 0;
  double window_start_ = 0;
  double earlier_time_ = -1;
  Backlog backlog_;
  Tally at_start_;
  Skip last_skip_;
  Skipped skipped_;
};

}  // namespace overlapsim
