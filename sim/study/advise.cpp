#include "study/advise.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "graph/workload.hpp"
#include "study/rough_runs.hpp"
#include "study/ways.hpp"

namespace overlapsim {
namespace {

constexpr int most_rounds = 4;
constexpr std::size_t most_undone = 12;

/// A smaller gain is not worth a change.
constexpr double least_gain = 1e-4;

/// Past so many simulated tasks, which take some tenths of a second, ways are compared by rough runs.
constexpr double most_careful_cost = 2e5;

// A rough run is passed over if it costs more than the first, which takes a second, and for each rank, so many times
// the written one.
constexpr double dear_cost = 5e5;
constexpr double dear_ratio = 4;

Workload workload_in(const Simulation& simulation) {
  return workload_of(simulation.schedule.graph, simulation.setup().flop_rate());
}

class Adviser {
 public:
  Adviser(const Scenario& scenario, const Runner& runner) : scenario_(scenario), runner_(runner) {}

  Json run(int shown) {
    Runner patient = runner_;
    patient.cpu_seconds = 0;
    written_ = patient.run_all(1, [&](int /*piece*/) { return patient.simulate_here(scenario_); }).front();
    trials_.push_back({{}, written_});
    known_.emplace(Settings(), 0);
    choose_roughness(patient);
    std::size_t before = trials_.size();
    for (int round = 0; round < most_rounds && std::exchange(before, best_) != best_; ++round) {
      // NOLINTNEXTLINE(modernize-loop-convert): the choices change with the best way.
      for (std::size_t index = 0; index < choices().size(); ++index) try_on_best(choices()[index]);
    }
    try_undoing();
    if (is_rough_) run_finals(shown);
    return {{"as_written", written_}, {"tried", trials_.size()},           {"too_slow", too_slow_},
            {"too_dear", too_dear_},  {"other_problems", other_problems_}, {"rows", ranking(shown)}};
  }

 private:
  static constexpr std::string_view too_dear = "too dear";

  struct Trial {
    Way way;
    Json result;  ///< Null if the way was refused, or solves another problem.
  };

  static Settings settings_of(const Way& way) {
    Settings settings = overlaid(way.changes, way.sizes);
    std::sort(settings.begin(), settings.end());
    return settings;
  }

  double time_of(std::size_t trial) const {
    const Json& result = trials_[trial].result;
    return result.is_null() || result["nodes"] != written_["nodes"] ? unlimited
                                                                    : result["time_per_step_s"].get<double>();
  }

  void choose_roughness(const Runner& patient) {
    const Method& method = runner_.method;
    Simulation simulation = prepare(scenario_);
    is_rough_ = method.shortcuts && method.approximation != Method::Approximation::never &&
                cost_of(simulation, method) > most_careful_cost;
    if (!is_rough_) return;
    const RoughRun rough(std::move(simulation), method);
    most_rank_cost_ = dear_ratio * rough.cost() / written_["ranks"].get<double>();
    trials_[0].result = patient.run_all(1, [&](int /*piece*/) { return rough.simulate(); }).front();
  }

  /// The ways that will be shown are run as `run` would run them, and the rough times are forgotten.
  void run_finals(int shown) {
    std::vector<std::size_t> finalists = fastest(shown);
    std::erase(finalists, 0);
    for (Trial& trial : trials_) trial.result = nullptr;
    trials_[0].result = written_;
    is_rough_ = false;
    run_trials(finalists);
  }

  const std::vector<Ways>& choices() {
    if (std::exchange(choices_of_, best_) != best_)
      choices_ = ways_to_try(prepare(with_settings(scenario_, settings_of(trials_[best_].way))));
    return choices_;
  }

  /// A result, or `too_dear`. Null if other ranks make it another problem: the same changes at the written size are the
  /// measure of that.
  Json simulate_way(const Way& way) const {
    Simulation simulation = prepare(with_settings(scenario_, settings_of(way)));
    if (simulation.schedule.leeway.may_change_with_ranks && !way.sizes.empty() &&
        !is_same_problem(workload_in(simulation), workload_in(prepare(with_settings(scenario_, way.changes))))) {
      return nullptr;
    }
    if (!is_rough_) return simulate(simulation, runner_.for_times());
    const double most_cost = std::max(dear_cost, most_rank_cost_ * simulation.schedule.graph.ranks.size());
    const RoughRun rough(std::move(simulation), runner_.method);
    return rough.cost() > most_cost ? Json(too_dear) : rough.simulate();
  }

  void try_on_best(Ways ways) {
    const Way& best = trials_[best_].way;
    for (Way& way : ways) way = {overlaid(best.changes, way.changes), overlaid(best.sizes, way.sizes)};
    choose_among(ways);
  }

  /// A later change can make an earlier one idle, or set a key back to what was written.
  void try_undoing() {
    const Way& best = trials_[best_].way;
    Ways ways(best.changes.size() <= most_undone ? best.changes.size() : 0, best);
    for (std::size_t index = 0; index < ways.size(); ++index) std::erase(ways[index].changes, best.changes[index]);
    choose_among(ways);
  }

  void run_trials(const std::vector<std::size_t>& trials) {
    runner_.run(
        static_cast<int>(trials.size()), [&](int piece) { return simulate_way(trials_[trials[piece]].way); },
        [&](int piece, Answer answer) {
          too_slow_ += answer.is_too_slow ? 1 : 0;
          too_dear_ += answer.value.is_string() ? 1 : 0;
          other_problems_ += answer.value.is_null() && !answer.is_refused() ? 1 : 0;
          if (answer.value.is_object()) trials_[trials[piece]].result = std::move(answer.value);
        });
  }

  void choose_among(const Ways& ways) {
    std::vector<std::size_t> candidates;
    std::vector<std::size_t> untried;
    for (const Way& way : ways) {
      const auto [entry, is_new] = known_.try_emplace(settings_of(way), trials_.size());
      candidates.push_back(entry->second);
      if (!is_new) continue;
      trials_.push_back({way});
      untried.push_back(entry->second);
    }
    run_trials(untried);
    for (const std::size_t candidate : candidates) {
      if (time_of(candidate) < time_of(best_) * (1 - least_gain)) best_ = candidate;
    }
  }

  /// Of ways that take the same time, the one with the fewest settings, and then the first tried.
  std::vector<std::size_t> fastest(int shown) const {
    std::set<std::pair<std::size_t, std::size_t>> by_simplicity;
    for (const auto& [settings, trial] : known_) by_simplicity.emplace(settings.size(), trial);
    std::vector<std::size_t> distinct;
    for (const auto& entry : by_simplicity) {
      const double time = time_of(entry.second);
      const auto is_as_fast = [&](std::size_t other) {
        return std::abs(time - time_of(other)) <= least_gain * time_of(other);
      };
      if (time <= time_of(0) && std::none_of(distinct.begin(), distinct.end(), is_as_fast))
        distinct.push_back(entry.second);
    }
    std::sort(distinct.begin(), distinct.end(),
              [&](std::size_t one, std::size_t other) { return time_of(one) < time_of(other); });
    distinct.resize(std::min<std::size_t>(distinct.size(), shown));
    return distinct;
  }

  Json ranking(int shown) const {
    Json rows = Json::array();
    for (const std::size_t trial : fastest(shown)) {
      const auto& [way, result] = trials_[trial];
      rows.push_back({{"time_per_step_s", time_of(trial)},
                      {"gain", time_of(trial) > 0 ? time_of(0) / time_of(trial) : 1},
                      {"ranks_per_node", result["ranks_per_node"]},
                      {"threads", result["threads"]},
                      {"split", result["schedule"]["split"]},
                      {"changes", way.changes},
                      {"settings", settings_of(way)}});
    }
    return rows;
  }

  const Scenario& scenario_;
  const Runner& runner_;
  Json written_;
  std::vector<Trial> trials_;  ///< The first is the scenario as written.
  std::map<Settings, std::size_t> known_;
  std::size_t best_ = 0;
  std::vector<Ways> choices_;
  std::optional<std::size_t> choices_of_;  ///< The trial that `choices_` are for.
  bool is_rough_ = false;
  double most_rank_cost_ = 0;
  int too_slow_ = 0;
  int too_dear_ = 0;
  int other_problems_ = 0;
};

}  // namespace

Json advise(const Scenario& scenario, const Runner& runner, int shown) { return Adviser(scenario, runner).run(shown); }

}  // namespace overlapsim
