#include "calibration/fitting.hpp"

#include <algorithm>
#include <cmath>

namespace overlapsim {
namespace {

std::vector<Parameter> moved(std::vector<Parameter> parameters, const Numbers& point) {
  for (std::size_t index = 0; index < parameters.size(); ++index)
    parameters[index] = parameters[index].moved(point[index]);
  return parameters;
}

}  // namespace

std::vector<Json> Observations::simulate(const Settings& settings, const Runner& runner) const {
  return runner.run_all(std::ssize(runs), [&](int run) {
    return runner.simulate_here(with_settings(scenario, overlaid(settings, runs[run])));
  });
}

Settings settings_of(const std::vector<Parameter>& parameters, int digits) {
  Settings settings;
  for (const Parameter& parameter : parameters) settings.push_back(parameter.setting(digits));
  return settings;
}

std::vector<Parameter> fit_parameters(const Observations& observations, std::vector<Parameter> parameters,
                                      const Runner& runner) {
  if (parameters.empty()) return parameters;
  observations.figures_from(
      observations.simulate(settings_of(parameters), runner));  // What is wrong at the start is refused.
  const int runs = std::ssize(observations.runs);
  const auto residuals_at = [&](const std::vector<Numbers>& points) {
    std::vector<std::vector<Json>> results(points.size(), std::vector<Json>(runs));
    const auto work = [&](int piece) {
      const Settings settings =
          overlaid(settings_of(moved(parameters, points[piece / runs])), observations.runs[piece % runs]);
      return runner.simulate_here(with_settings(observations.scenario, settings));
    };
    runner.run(runs * std::ssize(points), work,
               [&](int piece, Answer answer) { results[piece / runs][piece % runs] = std::move(answer.value); });
    std::vector<Numbers> residuals(points.size());
    for (std::size_t point = 0; point < points.size(); ++point) {
      if (std::any_of(results[point].begin(), results[point].end(), std::mem_fn(&Json::is_null))) continue;
      const Numbers figures = observations.figures_from(results[point]);
      for (std::size_t row = 0; row < figures.size(); ++row)
        residuals[point].push_back(std::log(std::max(figures[row] / observations.figures[row], 1e-12)));
    }
    return residuals;
  };
  Numbers priors;
  for (const Parameter& parameter : parameters) priors.push_back(parameter.doubt > 0 ? std::log(parameter.doubt) : 0);
  const Solution solution = least_squares(priors, std::ssize(observations.figures), residuals_at);
  parameters = moved(parameters, solution.point);
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    Parameter& parameter = parameters[index];
    parameter.spread = solution.spread[index] * std::max(0.01, 1 - parameter.value / parameter.most);
    parameter.is_held_by_prior = priors[index] > 0 && solution.spread[index] > 0.8 * priors[index];
  }
  return parameters;
}

}  // namespace overlapsim
