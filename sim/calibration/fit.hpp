#pragma once

#include <string>
#include <vector>

#include "calibration/fitting.hpp"
#include "calibration/measurements.hpp"

namespace overlapsim {

struct FitRow {
  Settings settings;
  std::string quantity;
  double measured = 0;
  double simulated = 0;
  bool is_held_out = false;
  int nodes = 0;
  long cores = 0;
};

struct Fit {
  std::vector<Parameter> parameters;
  std::vector<FitRow> rows;
  std::vector<std::string> notes;
  Scenario scenario;  ///< With the fitted values, and the kinds of link that they rest on.
};

/// With `holds_out`, the runs on the most cores are only predicted. `origin` names the table.
Fit fit_scenario(const Scenario& scenario, std::vector<MeasuredRun> runs, const std::string& origin,
                 const std::vector<std::string>& free, bool holds_out, const Runner& runner);

}  // namespace overlapsim
