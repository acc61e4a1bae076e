#pragma once

#include <string>
#include <vector>

#include "process/output.hpp"
#include "scenario/runner.hpp"
#include "study/axes.hpp"

namespace overlapsim {

struct Sweep {
  Scenario scenario;  ///< As loaded: each point applies `settings` together with its own.
  Settings settings;
  Axes axes;
  int seeds = 1;

  Scenario at(const Settings& point) const { return with_settings(scenario, overlaid(settings, point)); }
};

/// The start of a point's row: a cell for each of its settings.
Json setting_cells(const Settings& point);

void check_run_count(double runs);

/// A row for each point. Its times are per step, and the mean over the seeds. A point that is refused has a "reason".
Json sweep_rows(const Sweep& sweep, const std::vector<Settings>& points, const Runner& runner, Journal& journal);

/// Refuses rows that cannot be set side by side.
void check_rows(const Sweep& sweep, const std::vector<Settings>& points, const Json& rows);

/// The whole sweep, as `with_ratios` gives it. It is refused if every point is.
Json finish_sweep(const Sweep& sweep, const Json& rows);

/// The results of one point's seeds as one row.
Json mean_row(const std::vector<Json>& results);

/// The scenario with the `index`-th seed from its own.
Scenario with_seed(Scenario scenario, int index);

}  // namespace overlapsim
