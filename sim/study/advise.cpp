#include "study/advise.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "graph/workload.hpp"
#include "study/ways.hpp"

namespace overlapsim {
namespace {

constexpr int most_rounds = 4;
constexpr std::size_t most_undone = 12;

/// A smaller gain is not worth a change.
constexpr double least_gain = 1e-4;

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
    std::size_t before = trials_.size();
    for (int round = 0; round < most_rounds && std::exchange(before, best_) != best_; ++round) {
      // NOLINTNEXTLINE(modernize-loop-convert): the choices change with the best way.
      for (std::size_t index = 0; index < choices().size(); ++index) try_on_best(choices()[index]);
    }
    try_undoing();
    return {{"as_written", written_},
            {"tried", trials_.size()},
            {"too_slow", too_slow_},
            {"other_problems", other_problems_},
            {"rows", ranking(shown)}};
  }

 private:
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

  const std::vector<Ways>& choices() {
    if (std::exchange(choices_of_, best_) != best_)
      choices_ = ways_to_try(prepare(with_settings(scenario_, settings_of(trials_[best_].way))));
    return choices_;
  }

  /// Null if other ranks make it another problem. The same changes at the written size are the measure of that.
  Json simulate_way(const Way& way) const {
    const Simulation simulation = prepare(with_settings(scenario_, settings_of(way)));
    if (simulation.schedule.leeway.may_change_with_ranks && !way.sizes.empty() &&
        !is_same_problem(workload_in(simulation), workload_in(prepare(with_settings(scenario_, way.changes))))) {
      return nullptr;
    }
    return simulate(simulation, runner_.for_times());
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

  void choose_among(const Ways& ways) {
    const std::size_t first_new = trials_.size();
    std::vector<std::size_t> candidates;
    for (const Way& way : ways) {
      const auto [entry, is_new] = known_.try_emplace(settings_of(way), trials_.size());
      if (is_new) trials_.push_back({way});
      candidates.push_back(entry->second);
    }
    runner_.run(
        static_cast<int>(trials_.size() - first_new),
        [&](int piece) { return simulate_way(trials_[first_new + piece].way); },
        [&](int piece, Answer answer) {
          too_slow_ += answer.is_too_slow ? 1 : 0;
          other_problems_ += answer.value.is_null() && !answer.is_refused() ? 1 : 0;
          trials_[first_new + piece].result = std::move(answer.value);
        });
    for (const std::size_t candidate : candidates) {
      if (time_of(candidate) < time_of(best_) * (1 - least_gain)) best_ = candidate;
    }
  }

  /// Of ways that take the same time, the one with the fewest settings, and then the first tried.
  Json ranking(int shown) const {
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
    Json rows = Json::array();
    for (const std::size_t trial : distinct) {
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
  int too_slow_ = 0;
  int other_problems_ = 0;
};

}  // namespace

Json advise(const Scenario& scenario, const Runner& runner, int shown) { return Adviser(scenario, runner).run(shown); }

}  // namespace overlapsim
