#include "replay/shortcuts/repeats.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace overlapsim {
namespace {

/// Windows in periods, tried in turn: a steady state may take several to come round.
constexpr std::array<int, 25> window_lengths{1, 1, 1, 1, 1, 1, 1,  1,  1,  1,  1,  1, 2,
                                             2, 2, 2, 6, 6, 6, 12, 12, 12, 60, 60, 60};

/// The drift that counts as none: a share of the window, and the rounding of the clock.
constexpr double window_tolerance = 1e-10;
constexpr double clock_tolerance = 1e-14;

/// To find a repeat takes about so many windows.
constexpr int windows_to_settle = 4;

/// The period that promises the fewest simulated steps, or 0 if none promises a saving. A rhythm that does not divide
/// it ends a stretch each time that it runs. With tasks in every 2nd and every 100th step, 200 steps take a period of
/// 2, as 3 stretches x 4 x 2 = 24 steps beat 4 x 100. A million steps take a period of 100.
int choose_period(const std::vector<Rhythm>& rhythms, int steps) {
  int best = 0;
  double least = steps;
  std::int64_t period = 1;
  for (auto next = rhythms.begin(); period <= steps; period = std::lcm<std::int64_t>(period, next->every)) {
    double stretches = 1;
    for (const Rhythm& rhythm : rhythms) stretches += period % rhythm.every == 0 ? 0 : rhythm.marked_within(steps);
    if (const double cost = stretches * windows_to_settle * period; cost <= least) {
      least = cost;
      best = static_cast<int>(period);
    }
    next = std::find_if(next, rhythms.end(), [&](const Rhythm& rhythm) { return period % rhythm.every != 0; });
    if (next == rhythms.end()) break;
  }
  return best;
}

}  // namespace

Repeats::Repeats(Context& context, bool may_skip, int kept_steps)
    : context_(context), steps_(context.setup.graph.steps), kept_steps_(kept_steps) {
  if (!may_skip) return;
  rhythms_ = rhythms_of(context.setup.graph);
  window_steps_ = boundary_ = period_ = choose_period(rhythms_, steps_);
  if (period_ > 0) earlier_ = prints_ = ByRepresentative<Print>(context.folding.size());
}

bool Repeats::repeats(const ByRepresentative<int>& step_of) const {
  const double time = context_.now() - window_start_;
  const double tolerance = window_tolerance * time + clock_tolerance * context_.now();
  if (std::abs(time - earlier_time_) > tolerance) return false;
  for (const Representative who : context_.folding.representatives()) {
    const Print& print = prints_[who];
    const Print& earlier = earlier_[who];
    if (earlier.step == steps_ && earlier.weight == 0) continue;  // Long finished.
    if (step_of[who] == steps_) return false;                     // The others must match the steps that it has run.
    const bool keeps_pace = step_of[who] - print.step == window_steps_ && print.step - earlier.step == window_steps_;
    if (!keeps_pace || print.weight != earlier.weight) return false;
    if (std::abs(print.moment - earlier.moment) > tolerance * print.weight) return false;
  }
  return true;
}

/// The first step from `from` on with a task that does not come round with the window, or else the end of the run.
int Repeats::first_odd_step(int from) const {
  int first = steps_;
  for (const Rhythm& rhythm : rhythms_) {
    if (window_steps_ % rhythm.every != 0) first = std::min(first, rhythm.next_marked(from));
  }
  return first;
}

std::optional<Repeats::Skip> Repeats::skip(const ByRepresentative<int>& step_of, int oldest_moving_step) {
  int slowest = steps_;
  int fastest = 0;
  int finished = 0;
  for (const int step : step_of) {
    finished += step == steps_ ? 1 : 0;
    slowest = std::min(slowest, step);
    fastest = std::max(fastest, step == steps_ ? 0 : step);
  }
  if (slowest < last_skip_.to) return std::nullopt;

  // The slowest rank must be a window past the kept steps before the fastest comes to the skip.
  const std::int64_t from =
      std::max<std::int64_t>(fastest + 1, std::int64_t{kept_steps_} + window_steps_ + fastest - slowest);
  const int odd_step = first_odd_step(std::max(0, std::min(oldest_moving_step, slowest - 2 * window_steps_)));
  if (odd_step == steps_) prints_ = {};  // No later stretch is left to look for.
  const int windows = static_cast<int>(std::max<std::int64_t>(0, odd_step - from) / window_steps_);
  if (windows == 0) return std::nullopt;

  const double time = context_.now() - window_start_;
  Tally window = context_.tally;
  window.add(at_start_, -1);
  window.parts.idle += finished * time;  // Those ranks book nothing until the run ends.
  skipped_.tally.add(window, windows);
  skipped_.time += windows * time;
  skipped_.steps += windows * window_steps_;
  return last_skip_ = {static_cast<int>(from), static_cast<int>(from) + windows * window_steps_};
}

void Repeats::open_window(const ByRepresentative<int>& step_of) {
  std::swap(earlier_, prints_);
  for (const Representative who : context_.folding.representatives()) prints_[who] = {.step = step_of[who]};
  earlier_time_ = context_.now() - std::exchange(window_start_, context_.now());
  at_start_ = context_.tally;

  if (step_of[pacer_] >= steps_)
    pacer_ = static_cast<Representative>(std::min_element(step_of.begin(), step_of.end()) - step_of.begin());
  const double length = 1.0 * period_ * window_lengths.at(++windows_ % window_lengths.size());
  window_steps_ = static_cast<int>(std::min<double>(length, steps_));
  boundary_ = step_of[pacer_] + window_steps_;
}

std::optional<Repeats::Skip> Repeats::close_window(const ByRepresentative<int>& step_of, const Backlog& backlog) {
  const Backlog before = std::exchange(backlog_, backlog);
  const bool is_repeat =
      before.open_messages == backlog.open_messages && before.launches == backlog.launches && repeats(step_of);
  const std::optional<Skip> found = is_repeat ? skip(step_of, backlog.oldest_moving_step) : std::nullopt;
  if (found) windows_ = 0;
  if (!prints_.empty()) open_window(step_of);
  return found;
}

}  // namespace overlapsim
