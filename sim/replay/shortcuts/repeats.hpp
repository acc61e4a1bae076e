#pragma once

#include <optional>
#include <vector>

#include "replay/context.hpp"

namespace overlapsim {

/// Finds that a run has become periodic. Time is cut into windows of some steps of one rank. If every rank's events
/// fall at the same times in two windows in a row, and no backlog grows, all later windows will be the same.
class Repeats {
 public:
  struct Window {
    int steps = 0;
    double time = 0;
    Tally tally;
  };

  Repeats(Context& context, bool may_skip);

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

  /// Returns the window if it repeats the one before. There is no looking for another after that.
  std::optional<Window> close_window(const ByRepresentative<int>& step_of, int steps, int open_messages);

 private:
  struct Print {
    double weight = 0;
    double moment = 0;
    int step = 0;
  };

  bool repeats(const ByRepresentative<int>& step_of, int steps) const;

  Context& context_;
  ByRepresentative<Print> prints_;
  ByRepresentative<Print> earlier_;
  Representative pacer_{0};
  int windows_ = 0;
  int window_steps_ = 0;
  int boundary_ = 0;
  double window_start_ = 0;
  double earlier_time_ = -1;
  int open_messages_ = 0;
  Tally at_start_;
};

}  // namespace overlapsim
