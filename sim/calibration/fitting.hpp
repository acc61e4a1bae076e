#pragma once

#include <functional>
#include <vector>

#include "calibration/least_squares.hpp"
#include "calibration/parameters.hpp"
#include "scenario/runner.hpp"

namespace overlapsim {

/// Runs of one scenario, each with settings of its own, and the figures that their results should give.
struct Observations {
  Scenario scenario;
  std::vector<Settings> runs;
  Numbers figures;  ///< All above zero.
  std::function<Numbers(const std::vector<Json>&)> figures_from;

  /// The results of all runs, with `settings` beneath their own.
  std::vector<Json> simulate(const Settings& settings, const Runner& runner) const;
};

/// Least squares on the logarithms of the figures, and so on relative errors.
std::vector<Parameter> fit_parameters(const Observations& observations, std::vector<Parameter> parameters,
                                      const Runner& runner);

Settings settings_of(const std::vector<Parameter>& parameters, int digits = 12);

}  // namespace overlapsim
