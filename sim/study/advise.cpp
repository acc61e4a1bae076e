#include "study/advise.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "scenario/simulation.hpp"

namespace overlapsim {
namespace {

constexpr int most_rounds = 4;

/// A smaller gain is not worth a change.
constexpr double least_gain = 1e-4;

/// Ways to run that exclude each other.
using Ways = std::vector<Settings>;

Ways rank_counts(const Simulation& simulation) {
  if (!simulation.schedule.leeway.for_other_ranks || simulation.job.mapping.kind == MappingKind::file) return {};
  const int cores = simulation.platform.node.cores;
  Ways ways;
  for (int ranks = 1; ranks <= cores; ++ranks) {
    if (ranks == simulation.job.ranks_per_node ||
        (cores % ranks != 0 && !std::has_single_bit(static_cast<unsigned>(ranks))))
      continue;
    ways.push_back(
        overlaid(as_settings(*simulation.schedule.leeway.for_other_ranks),
                 {fmt::format("job.nodes={}", simulation.placement.allocation.nodes),
                  fmt::format("job.ranks_per_node={}", ranks), fmt::format("job.threads={}", cores / ranks)}));
  }
  return ways;
}

Ways placements(const Simulation& simulation) {
  const Shape& block = simulation.placement.allocation.block.extents();
  std::string axes;
  for (int axis = 0; axis < std::ssize(block); ++axis) axes += axis_letter(axis, std::ssize(block));
  std::vector<std::string> mappings{"auto", "linear"};
  if (simulation.job.ranks_per_node > 1) mappings.push_back(axes + "T");
  if (block.size() > 1) {
    mappings.push_back("T" + std::string(axes.rbegin(), axes.rend()));
    mappings.emplace_back(R"({"permute":["zorder"]})");
    mappings.emplace_back(R"({"permute":["tilt"]})");
    for (const int side : {2, 4, 8})
      mappings.push_back(fmt::format(R"({{"box":{}}})", json_text(Shape(block.size(), side))));
  }
  Ways ways;
  for (const std::string& mapping : mappings) ways.push_back({"job.mapping=" + mapping});
  return ways;
}

class Adviser {
 public:
  Adviser(const Scenario& scenario, const Runner& runner) : scenario_(scenario), runner_(runner) {}

  Json run(int shown) {
    Runner patient = runner_;
    patient.cpu_seconds = 0;
    const Json written = results_[{}] =
        patient.run_all(1, [&](int /*piece*/) { return patient.simulate_here(scenario_); }).front();
    nodes_ = written["nodes"];
    Settings before{"none yet"};
    for (int round = 0; round < most_rounds && std::exchange(before, best_) != best_; ++round) {
      for (std::size_t index = 0; index < choices().size(); ++index) choose_among(choices()[index]);
    }
    return {{"as_written", written}, {"tried", results_.size()}, {"too_slow", too_slow_}, {"rows", ranking(shown)}};
  }

 private:
  double time_of(const Settings& settings) const {
    const Json& result = results_.at(settings);
    return result.is_null() || result["nodes"] != nodes_ ? unlimited : result["time_per_step_s"].get<double>();
  }

  std::vector<Ways> choices() const {
    const Simulation simulation = prepare(scenario_at(best_));
    std::vector<Ways> all;
    for (const Alternatives& alternatives : simulation.schedule.leeway.choices) {
      Ways& ways = all.emplace_back();
      for (const auto& [edits, needs_new_split] : alternatives) {
        ways.push_back(as_settings(edits));
        if (needs_new_split) ways.back().push_back(fmt::format("job.nodes={}", nodes_));
      }
    }
    all.push_back(rank_counts(simulation));
    all.push_back(placements(simulation));
    return all;
  }

  Scenario scenario_at(const Settings& settings) const { return with_settings(scenario_, settings); }

  void choose_among(const Ways& ways) {
    std::vector<Settings> candidates;
    for (const Settings& way : ways) {
      Settings candidate = overlaid(best_, way);
      std::sort(candidate.begin(), candidate.end());
      candidates.push_back(std::move(candidate));
    }
    std::vector<Settings> fresh;
    std::copy_if(candidates.begin(), candidates.end(), std::back_inserter(fresh),
                 [&](const Settings& one) { return !results_.contains(one); });
    runner_.run(
        std::ssize(fresh), [&](int piece) { return runner_.simulate_here(scenario_at(fresh[piece])); },
        [&](int piece, Answer answer) {
          too_slow_ += answer.is_too_slow ? 1 : 0;
          results_[fresh[piece]] = std::move(answer.value);
        });
    for (const Settings& candidate : candidates) {
      if (time_of(candidate) < time_of(best_) * (1 - least_gain)) best_ = candidate;
    }
  }

  /// Of ways that take the same time, the one with the fewest changes.
  Json ranking(int shown) const {
    std::vector<Settings> ways;
    for (const auto& entry : results_) ways.push_back(entry.first);
    std::stable_sort(ways.begin(), ways.end(),
                     [](const Settings& one, const Settings& other) { return one.size() < other.size(); });
    std::vector<Settings> distinct;
    for (const Settings& way : ways) {
      const auto is_as_fast = [&](const Settings& other) {
        return std::abs(time_of(way) - time_of(other)) <= least_gain * time_of(other);
      };
      if (time_of(way) <= time_of({}) && std::none_of(distinct.begin(), distinct.end(), is_as_fast))
        distinct.push_back(way);
    }
    std::sort(distinct.begin(), distinct.end(),
              [&](const Settings& one, const Settings& other) { return time_of(one) < time_of(other); });
    distinct.resize(std::min<std::size_t>(distinct.size(), shown));
    Json rows = Json::array();
    for (const Settings& way : distinct) {
      const Json& result = results_.at(way);
      rows.push_back({{"time_per_step_s", time_of(way)},
                      {"gain", time_of(way) > 0 ? time_of({}) / time_of(way) : 1},
                      {"ranks_per_node", result["ranks_per_node"]},
                      {"threads", result["threads"]},
                      {"split", result["schedule"]["split"]},
                      {"settings", way}});
    }
    return rows;
  }

  const Scenario& scenario_;
  const Runner& runner_;
  std::map<Settings, Json> results_;  ///< Null where the way was refused.
  Settings best_;
  int nodes_ = 0;
  int too_slow_ = 0;
};

}  // namespace

Json advise(const Scenario& scenario, const Runner& runner, int shown) { return Adviser(scenario, runner).run(shown); }

}  // namespace overlapsim
