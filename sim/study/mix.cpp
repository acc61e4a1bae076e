#include "study/mix.hpp"

#include <algorithm>
#include <numeric>

#include "input/text_file.hpp"
#include "input/value.hpp"
#include "study/sweep_labels.hpp"
#include "study/sweep_ratios.hpp"

namespace overlapsim {
namespace {

constexpr std::string_view column_prefix = "scenario.";
constexpr std::string_view weight_ending = ".weight";

Json scenarios_in(const Json& row) {
  Json scenarios = Json::array();
  for (const auto& cell : row.items()) {
    const std::string& key = cell.key();
    if (!key.starts_with(column_prefix) || !key.ends_with(weight_ending)) continue;
    const std::size_t length = key.size() - column_prefix.size() - weight_ending.size();
    scenarios.push_back({{"name", key.substr(column_prefix.size(), length)}, {"weight", cell.value()}});
  }
  return scenarios;
}

}  // namespace

std::vector<double> read_weights(const std::string& text, std::size_t scenarios) {
  if (text.empty()) return std::vector<double>(scenarios, 1.0 / static_cast<double>(scenarios));
  std::vector<double> weights;
  for (std::string_view item : split_at_commas(text)) {
    if (item.ends_with('%')) item.remove_suffix(1);
    weights.push_back(Value(Json(item), "--weights").number(1e-9, 1e18));
  }
  if (weights.size() != scenarios)
    refuse("--weights: there are {} weights for {} scenarios: give one for each", weights.size(), scenarios);
  const double sum = std::reduce(weights.begin(), weights.end());
  for (double& weight : weights) weight /= sum;
  return weights;
}

std::string mix_column(const std::string& scenario, const std::string& key) {
  return fmt::format("{}{}.{}", column_prefix, scenario, key);
}

Json mix_rows(const Mix& mix, const std::vector<Settings>& points, const Runner& runner, Journal& journal) {
  check_run_count(1.0 * std::ssize(points) * mix.sweeps.front().seeds * std::ssize(mix.sweeps));
  Json rows = Json::array();
  for (const Settings& point : points) rows.push_back(setting_cells(point));
  for (std::size_t index = 0; index < mix.sweeps.size(); ++index) {
    const std::string& name = mix.sweeps[index].scenario.origin;
    const Json own_rows = sweep_rows(mix.sweeps[index], points, runner, journal);
    check_rows(mix.sweeps[index], points, own_rows);
    for (std::size_t point = 0; point < points.size(); ++point) {
      Json& row = rows[point];
      const Json& own = own_rows[point];
      row[mix_column(name, "weight")] = mix.weights[index];
      for (const char* key : {"time_per_step_s", "node_hours"}) {
        if (own.contains(key)) row[mix_column(name, key)] = own[key];
      }
      for (const char* key : {"note", "reason"}) {
        if (!own.contains(key)) continue;
        row[key] = trimmed(fmt::format("{} {}: {}", row.value(key, ""), name, own[key].get<std::string>()));
      }
    }
  }
  return rows;
}

Json with_mix_ratios(Json sweep) {
  const Json scenarios = sweep["scenarios"] = scenarios_in(sweep["rows"].at(0));
  sweep["scaling_axis"] = nullptr;
  add_labels(sweep);
  std::vector<Json*> possible;
  for (Json& row : sweep["rows"]) {
    if (!row.contains("reason")) possible.push_back(&row);
  }
  if (possible.empty()) refuse("{}", sweep["rows"][0]["reason"].get<std::string>());
  for (Json* row : possible) {
    double cost = 0;
    for (const Json& scenario : scenarios) {
      const std::string column = mix_column(scenario["name"], "node_hours");
      const double first = possible.front()->at(column);
      if (first == 0)
        refuse("{} takes no time, so it can have no weight", printable(scenario["name"].get<std::string>()));
      cost += scenario["weight"].get<double>() * row->at(column).get<double>() / first;
    }
    row->update({{"relative_cost", cost}, {"gain", 1 / cost}});
  }
  // On fewer nodes, the jobs may be slower and yet cost less.
  if (Json* winner = judge(possible, "relative_cost")) (*winner)["verdict"] = "best";
  return sweep;
}

}  // namespace overlapsim
