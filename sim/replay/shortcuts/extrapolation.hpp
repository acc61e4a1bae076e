#pragma once

#include <optional>
#include <vector>

#include "replay/shortcuts/repeats.hpp"

namespace overlapsim {

/// Cuts short a run that never repeats itself, once its time per step has settled.
///
/// A cycle is the steps after which the same tasks run again. The pace is measured over the later half of the cycles
/// that all ranks have ended, both for the last rank and for the mean one. While the ranks still spread out, the first
/// is too slow and the second too fast, so it is their mean that counts. Say that the two take 101 and 99 ms from the
/// end of the 10th step of 1,000 to the end of the 20th, and that the fastest rank is in its 22nd. The other 978 are
/// then left out, and add 978 x 10 ms to the time.
class Extrapolation {
 public:
  /// The first `kept_steps` are always run, for a timeline.
  Extrapolation(const Context& context, bool is_allowed, int kept_steps);

  /// A rank has ended this step.
  void note(int step) {
    if (is_open_) record(step);
  }
  /// Steps have been left out, so the cycles no longer follow one another.
  void close() { is_open_ = false; }

  /// Whether all ranks have ended another cycle since this was last asked.
  bool has_news() { return is_open_ && std::exchange(seen_cycles_, ended_cycles_) != ended_cycles_; }
  int ended_cycles() const { return ended_cycles_; }
  bool has_settled() const;
  /// Returns the steps to leave out, unless they are too few to be worth it.
  std::optional<Repeats::Skip> cut();

  int skipped_steps() const { return skipped_steps_; }
  double skipped_time() const { return skipped_time_; }
  /// That the ranks without tasks spend in those steps, summed.
  double skipped_idle_time() const { return (context_.folding.size() - working_ranks_) * skipped_time_; }

 private:
  struct Cycle {
    int ranks = 0;  ///< That have ended it.
    double mean_end = 0;
    double last_end = 0;
  };

  void record(int step);
  double pace(int from, int to, double Cycle::*end) const {
    return (cycles_[to].*end - cycles_[from].*end) / (to - from);
  }
  double pace(int from, int to) const {
    return (pace(from, to, &Cycle::mean_end) + pace(from, to, &Cycle::last_end)) / 2;
  }
  double drift(int from, int middle, int to) const;
  bool has_seen_detours(double seconds) const;

  const Context& context_;
  int steps_;
  int kept_steps_;
  int cycle_steps_;
  bool all_meet_;
  bool is_open_;
  int working_ranks_ = 0;      ///< That have any task.
  int begun_steps_ = 1;        ///< By the fastest rank.
  std::vector<Cycle> cycles_;  ///< From 1 on. The first stands for the start.
  int ended_cycles_ = 0;
  int seen_cycles_ = 0;
  int skipped_steps_ = 0;
  double skipped_time_ = 0;
};

}  // namespace overlapsim
