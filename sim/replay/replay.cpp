#include "replay/replay.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "replay/capacity.hpp"
#include "replay/pass.hpp"
#include "replay/shortcuts/choices.hpp"
#include "replay/shortcuts/symmetry.hpp"

namespace overlapsim {
namespace {

/// Relative to the whole run.
constexpr double rounding_of_sums = 1e-10;

/// Absent where a receive from any rank takes another message there, and the schedule then cannot go on.
std::optional<double> waiting_on_free_network(Setup setup, const Plan& plan, const Folding& folding,
                                              const ReplayOptions& asked, int cut_after) try {
  setup.has_free_network = true;
  const ReplayOptions options{.method = {asked.method.shortcuts, Method::Approximation::never},
                              .on_progress = asked.on_progress};
  const Outcome outcome = run_pass(setup, plan, folding, options, {.cut_after = cut_after}).outcome;
  const double waiting = outcome.parts.waiting_for_messages();
  return waiting > rounding_of_sums * outcome.time ? waiting : 0;
} catch (const InputError&) {
  return std::nullopt;
}

Outcome replay_folded(const Setup& setup, const Plan& plan, const Folds& folds, const ReplayOptions& options,
                      PassOptions pass_options = {}) {
  const Folding folding(setup, folds);
  check_capacity(setup, plan, folding, options.memory_budget, may_approximate(options.method, setup.job));
  setup.topology().load_routes();
  const std::optional<Folds> sliced = sliced_folds(setup, options.method, folds);
  pass_options.may_give_up_for_slice = sliced.has_value();
  auto [end, outcome, cut_after] = run_pass(setup, plan, folding, options, pass_options);
  if (end == Pass::End::wants_slice && sliced) return replay_folded(setup, plan, *sliced, options);
  if (end == Pass::End::wants_all_ranks) return replay_folded(setup, plan, {.row_length = folds.row_length}, options);
  if (!options.finds_imbalance) return std::move(outcome);
  const bool is_balanced = outcome.parts.exposed == 0 || (options.method.shortcuts && are_ranks_alike(setup));
  outcome.imbalance = is_balanced ? 0 : waiting_on_free_network(setup, plan, folding, options, cut_after);
  if (outcome.imbalance) outcome.imbalance = std::clamp(*outcome.imbalance, 0.0, outcome.parts.exposed);
  return std::move(outcome);
}

}  // namespace

double simulated_share(const Setup& setup, const Method& method) {
  return 1 / folds_of(setup, Plan(setup), method).copies();
}

Outcome replay(const Setup& setup, const ReplayOptions& options) {
  const Plan plan(setup);
  return replay_folded(setup, plan, folds_of(setup, plan, options.method), options, {.drive = &Kernel::run});
}

}  // namespace overlapsim
