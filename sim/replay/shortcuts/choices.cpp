#include "replay/shortcuts/choices.hpp"

#include <algorithm>

#include "graph/workload.hpp"
#include "replay/shortcuts/rank_sample.hpp"
#include "replay/shortcuts/rows.hpp"
#include "replay/shortcuts/symmetry.hpp"

namespace overlapsim {
namespace {

// Rates get slack once their reviews look at each use many times, and are headed for several seconds of work.
constexpr double least_effort = 1e7;
constexpr double slow_effort = 1.5e8;
constexpr double tangled = 20;

// Steps are extrapolated in a run that is headed for so many events, which take some seconds, once it has had the
// fewer.
constexpr double slow_events = 1.2e7;
constexpr double least_events = 2e6;
constexpr double uses_as_dear_as_an_event = 4;

// Noisy ranks are sampled in a run with more tasks than the first, and the sample gets about the second.
constexpr double slow_task_runs = 3e6;
constexpr double sampled_task_runs = 1e6;

/// A slice must leave so many times fewer ranks than the shifts do.
constexpr double least_gain = 2;

/// Steps that repeat are mostly found within so many.
constexpr int steps_to_repeat = 6;

/// A run that is further on does not start again.
constexpr double most_done_before_slice = 0.4;

/// A slice can get the waiting for messages wrong by a tenth, so that must be no more than this share of the time.
constexpr double most_sliced_waiting = 0.2;

// On crowded links, ranks fall into patterns that a sample does not find, and it can get their waiting wrong by an
// eighth. So either the waiting or what the crowding costs must be no more than its share of the time.
constexpr double most_sampled_waiting = 0.15;
constexpr double most_sampled_crowding = 0.02;

/// Patterns take several halos to form. This is one halo of four axes.
constexpr int most_sends_between_meetings = 8;

double time_less_writing(const TimeParts& parts) {
  return parts.compute + parts.waiting_for_messages() + parts.communication_thread + parts.idle;
}

}  // namespace

/// Without shortcuts a run must match the folded one, which is small and so exact.
bool may_approximate(const Method& method, const Job& job) {
  return method.approximation != Method::Approximation::never && (method.shortcuts || job.noise.varies_by_rank());
}

Folds folds_of(const Setup& setup, const Plan& plan, const Method& method) {
  if (!method.shortcuts) return {};
  const int row = alike_row_length(setup);
  if (!setup.job.noise.varies_by_rank()) return {find_symmetries(setup, plan), row};
  const bool is_forced = method.approximation == Method::Approximation::always;
  if (!may_approximate(method, setup.job) || !can_sample_ranks(setup.job.noise) ||
      (!is_forced && count_task_runs(setup.graph) <= slow_task_runs * row))
    return {.row_length = row};
  return {sample_ranks(setup, find_symmetries(setup, plan), is_forced ? 1 : sampled_task_runs * row), row};
}

bool do_ranks_meet_often(const Plan& plan) {
  int sends_to_spare = 0;
  for (const Plan::Entry& entry : plan.entries) {
    if (entry.makes_all_meet && entry.task->rhythm.is_constant()) sends_to_spare += most_sends_between_meetings;
    if (entry.task->is_among_neighbours()) sends_to_spare -= most_sends_between_meetings;
    if (entry.task->sends()) --sends_to_spare;
  }
  return sends_to_spare >= 0;
}

bool is_too_crowded_to_sample(const TimeParts& parts) {
  const double time = time_less_writing(parts);
  return parts.waiting_for_messages() > most_sampled_waiting * time && parts.crowded > most_sampled_crowding * time;
}

std::optional<Folds> sliced_folds(const Setup& setup, const Method& method, const Folds& folds) {
  if (!method.shortcuts || !may_approximate(method, setup.job) || folds.slice) return std::nullopt;
  if (least_gain * folds.copies() > most_slice_copies * folds.row_length) return std::nullopt;
  const Folds sliced{.row_length = folds.row_length, .slice = find_slice(setup, folds.row_length)};
  return sliced.copies() >= least_gain * folds.copies() ? std::optional(sliced) : std::nullopt;
}

bool can_judge_slice(const Method& method, const Noise& noise, double work, int ended_steps) {
  const bool looks_for_repeats = method.approximation != Method::Approximation::always && !noise.varies_by_step();
  return ended_steps >= (looks_for_repeats && work < slow_events ? steps_to_repeat : 1);
}

bool is_slice_due(const Method& method, double work, double done, const TimeParts& parts) {
  return (method.approximation == Method::Approximation::always || work > slow_events * done) &&
         done < most_done_before_slice &&
         parts.waiting_for_messages() <= most_sliced_waiting * time_less_writing(parts);
}

double work_of(double events, const Sharing& sharing) {
  return events + (sharing.effort() + sharing.input()) / uses_as_dear_as_an_event;
}

bool is_slack_due(const Sharing& sharing, double done) {
  return sharing.effort() > std::max({least_effort, slow_effort * done, tangled * sharing.input()});
}

bool is_extrapolation_due(const Method& method, double work, double done) {
  return method.approximation == Method::Approximation::always || work > std::max(least_events, slow_events * done);
}

}  // namespace overlapsim
