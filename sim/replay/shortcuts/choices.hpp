#pragma once

#include "kernel/sharing.hpp"
#include "replay/plan.hpp"
#include "replay/replay.hpp"
#include "replay/shortcuts/folding.hpp"

// When a run turns to means that are not exact. That rests on counted work and on no clock, so a run always gives the
// same result. `done` is the share of its tasks that have ended.
namespace overlapsim {

/// By so much a bottleneck's level may be off before others hear of it. Ten times as much has kept ranks in step that
/// would have drifted apart, and saves little more.
inline constexpr double rate_slack = 0.002;

bool may_approximate(const Method& method, const Job& job);

/// The symmetries of a job without noise. With noise, those of a sample of its ranks, if it is large.
Folds folds_of(const Setup& setup, const Plan& plan, const Method& method);
/// Whether collectives bring all ranks together after about every halo. A sample then holds however crowded the links.
bool do_ranks_meet_often(const Plan& plan);
/// Whether a sample that has spent its time in this way may be off by over 2%.
bool is_too_crowded_to_sample(const TimeParts& parts);

/// The slice on which a run with `folds` could start again.
std::optional<Folds> sliced_folds(const Setup& setup, const Method& method, const Folds& folds);
/// Whether a run whose ranks have all ended so many steps has shown enough for `is_slice_due`.
bool can_judge_slice(const Method& method, const Noise& noise, double work, int ended_steps);
bool is_slice_due(const Method& method, double work, double done, const TimeParts& parts);

/// In events.
double work_of(double events, const Sharing& sharing);

bool is_slack_due(const Sharing& sharing, double done);
bool is_extrapolation_due(const Method& method, double work, double done);

}  // namespace overlapsim
