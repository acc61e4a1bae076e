#include "replay/shortcuts/extrapolation.hpp"

#include <algorithm>
#include <cmath>

namespace overlapsim {
namespace {

// Ranks that share links can keep in step for a hundred cycles, at a steady pace, and then fall into a pattern that is
// a fifth faster. So few cycles suffice only where they all meet in each, or where so many are out of step already, by
// this share of a cycle, that a change in one place counts for little.
constexpr int few_cycles = 20;
constexpr int many_cycles = 300;
constexpr int many_ranks = 8192;
constexpr double out_of_step = 0.1;

// As shares of the pace: its standard error, its change from one part of the run to the next, and the gap between the
// last rank's and the mean rank's.
constexpr double most_error = 0.003;
constexpr double most_change = 0.005;
constexpr double most_gap = 0.015;

/// Nor may the gap be more than this share of the time that ranks wait for messages.
constexpr double gap_in_waiting = 0.1;

/// A trend is taken to last at most so many times as long as the run has so far.
constexpr int longest_drift = 8;

/// With so many in the window, the steps' spread shows what detours do.
constexpr double many_seen_detours = 100;

/// Totals are scaled by the steps, so a part of a cycle at the end must be small beside the cycles that ran.
constexpr int cycles_beside_a_part = 50;

constexpr double least_saving = 0.2;

/// Past so many cycles the search ends, so that memory does not grow with the steps.
constexpr int most_cycles = 1 << 20;

}  // namespace

Extrapolation::Extrapolation(const Context& context, bool is_allowed, int kept_steps)
    : context_(context),
      steps_(context.setup.graph.steps),
      kept_steps_(kept_steps),
      cycle_steps_(static_cast<int>(std::min<double>(steps_, cycle_of(context.setup.graph)))),
      all_meet_(std::ranges::any_of(context.plan.entries, &Plan::Entry::makes_all_meet)),
      is_open_(is_allowed && steps_ / cycle_steps_ > few_cycles) {
  for (const Representative who : context.folding.representatives())
    working_ranks_ += context.setup.graph.program(context.folding.rank(who)).empty() ? 0 : 1;
}

void Extrapolation::record(int step) {
  begun_steps_ = std::max(begun_steps_, step + 2);
  if ((step + 1) % cycle_steps_ != 0) return;
  const int index = (step + 1) / cycle_steps_;
  if (index > most_cycles) return close();
  if (index >= std::ssize(cycles_)) cycles_.resize(index + 1);
  Cycle& cycle = cycles_[index];
  cycle.mean_end += context_.now() / working_ranks_;
  cycle.last_end = context_.now();
  if (++cycle.ranks == working_ranks_) ended_cycles_ = index;
}

/// Rare ones may not have struck yet. Each holds up the run by no more than its length.
bool Extrapolation::has_seen_detours(double seconds) const {
  const Job& job = context_.setup.job;
  const double computing = context_.tally.parts.compute / context_.now() * seconds * job.threads;
  const double expected = computing / job.noise.detour_every;
  return expected >= many_seen_detours || expected * job.noise.detour_length <= most_error * seconds;
}

/// By how much the pace would be off, if the mean rank's went on changing as it does from one part of a window to the
/// next.
double Extrapolation::drift(int from, int middle, int to) const {
  const double change = pace(from, middle, &Cycle::mean_end) - pace(middle, to, &Cycle::mean_end);
  const int ahead = std::min(steps_ / cycle_steps_ - to, longest_drift * to);
  return std::abs(change) * ahead / (to - from);
}

bool Extrapolation::has_settled() const {
  const int end = ended_cycles_;
  if (end < few_cycles || (steps_ % cycle_steps_ != 0 && end < cycles_beside_a_part)) return false;
  const int start = end / 2;
  const int middle = (start + end) / 2;
  const double whole = pace(start, end);
  const bool is_mixed =
      working_ranks_ >= many_ranks && cycles_[start].last_end - cycles_[start].mean_end >= out_of_step * whole;
  if (end < many_cycles && !all_meet_ && !is_mixed) return false;
  if (std::abs(pace(start / 2, start) - whole) > most_change * whole) return false;
  if (std::abs(pace(start, middle) - pace(middle, end)) > most_change * whole) return false;
  // Ranks that never wait for each other end ever further apart, which is idle time and no waiting.
  const double gap = std::abs(pace(start, end, &Cycle::last_end) - pace(start, end, &Cycle::mean_end));
  const TimeParts& parts = context_.tally.parts;
  const double waiting = parts.waiting_for_messages() / working_ranks_ / context_.now();
  if (gap > std::min(most_gap, gap_in_waiting * waiting) * whole) return false;
  if (std::max(drift(start / 2, start, end), drift(start, middle, end)) > most_change * whole) return false;
  double squares = 0;
  for (int cycle = start; cycle < end; ++cycle) squares += std::pow(pace(cycle, cycle + 1) - whole, 2);
  const double count = end - start;
  return std::sqrt(squares / (count - 1) / count) <= most_error * whole && has_seen_detours(whole * count);
}

std::optional<Repeats::Skip> Extrapolation::cut() {
  const int from = std::max(begun_steps_, kept_steps_ + 1);
  const int cycles = std::max(0, steps_ - from) / cycle_steps_;
  if (cycles * cycle_steps_ < least_saving * steps_) return std::nullopt;
  skipped_steps_ = cycles * cycle_steps_;
  skipped_time_ = cycles * pace(ended_cycles_ / 2, ended_cycles_);
  close();
  return Repeats::Skip{from, from + skipped_steps_};
}

}  // namespace overlapsim
