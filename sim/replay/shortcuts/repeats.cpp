#include "replay/shortcuts/repeats.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace overlapsim {
namespace {

/// Windows in periods of the graph, tried in turn: a steady state may take several to come round.
constexpr std::array<int, 25> window_lengths{1, 1, 1, 1, 1, 1, 1,  1,  1,  1,  1,  1, 2,
                                             2, 2, 2, 6, 6, 6, 12, 12, 12, 60, 60, 60};

/// The drift that counts as none: a share of the window, and the rounding of the clock.
constexpr double window_tolerance = 1e-10;
constexpr double clock_tolerance = 1e-14;

}  // namespace

Repeats::Repeats(Context& context, bool may_skip) : context_(context) {
  if (!may_skip || context.setup.graph.steps < 4 * context.plan.period) return;
  prints_ = ByRepresentative<Print>(context.folding.size());
  earlier_ = prints_;
  window_steps_ = boundary_ = static_cast<int>(context.plan.period);
}

bool Repeats::repeats(const ByRepresentative<int>& step_of, int steps) const {
  const double time = context_.now() - window_start_;
  const double tolerance = window_tolerance * time + clock_tolerance * context_.now();
  if (std::abs(time - earlier_time_) > tolerance) return false;
  for (const Representative who : context_.folding.representatives()) {
    const Print& print = prints_[who];
    const Print& earlier = earlier_[who];
    if (earlier.step == steps && earlier.weight == 0) continue;  // Long finished.
    if (step_of[who] == steps) return false;                     // The others must match the steps that it has run.
    const bool keeps_pace = step_of[who] - print.step == window_steps_ && print.step - earlier.step == window_steps_;
    if (!keeps_pace || print.weight != earlier.weight) return false;
    if (std::abs(print.moment - earlier.moment) > tolerance * print.weight) return false;
  }
  return true;
}

std::optional<Repeats::Window> Repeats::close_window(const ByRepresentative<int>& step_of, int steps,
                                                     int open_messages) {
  if (open_messages == open_messages_ && repeats(step_of, steps)) {
    Window window{window_steps_, context_.now() - window_start_, context_.tally};
    window.tally.add(at_start_, -1);
    prints_ = {};
    return window;
  }
  std::swap(earlier_, prints_);
  for (const Representative who : context_.folding.representatives()) prints_[who] = {.step = step_of[who]};
  earlier_time_ = context_.now() - std::exchange(window_start_, context_.now());
  open_messages_ = open_messages;
  at_start_ = context_.tally;

  if (step_of[pacer_] >= steps)
    pacer_ = static_cast<Representative>(std::min_element(step_of.begin(), step_of.end()) - step_of.begin());
  const double length = context_.plan.period * window_lengths.at(++windows_ % window_lengths.size());
  window_steps_ = static_cast<int>(std::min<double>(length, steps));
  boundary_ = step_of[pacer_] + window_steps_;
  return std::nullopt;
}

}  // namespace overlapsim
