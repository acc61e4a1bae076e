#pragma once

#include <string>
#include <vector>

#include "process/output.hpp"
#include "report/table.hpp"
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

/// A row for each point. Its times are per step, and the mean over the seeds. A point that is refused has a "reason".
Json sweep_rows(const Sweep& sweep, const std::vector<Settings>& points, const Runner& runner, Journal& journal);

/// The whole sweep: {"varied", "axes", "scaling_axis", "rows"}. It is refused if every point is.
///
/// Along the axis that changes the nodes, rows gain "speedup" and "efficiency" over the smallest run. Along the last
/// other axis they gain their ratio to its first value: "gain", or "speedup" if no axis scales.
Json with_ratios(const Sweep& sweep, Json rows);

/// The results of one point's seeds as one row.
Json mean_row(const std::vector<Json>& results);

/// The scenario with the `index`-th seed from its own.
Scenario with_seed(Scenario scenario, int index);

/// Every column at full precision, as `fit` reads it.
Table full_table(const Json& sweep);
/// The main columns, for people.
Table short_table(const Json& sweep);

}  // namespace overlapsim
