#pragma once

#include <string>
#include <vector>

#include "report/table.hpp"
#include "study/axes.hpp"
#include "study/output.hpp"

namespace overlapsim {

struct Sweep {
  Scenario scenario;  ///< As loaded: each point applies `settings` together with its own.
  Settings settings;
  Axes axes;
  int seeds = 1;

  Scenario at(const Settings& point) const { return with_settings(scenario, overlaid(settings, point)); }
};

/// {"varied": paths, "rows": objects}. A row's times are per step, and the mean over the seeds. A point that is
/// refused has a "reason" instead; if all are, so is the sweep.
Json run_sweep(const Sweep& sweep, const Workers& workers, Journal& journal);

/// The results of one point's seeds as one row.
Json mean_row(const std::vector<Json>& results);

/// The scenario with the `index`-th seed from its own.
Scenario with_seed(Scenario scenario, int index);

/// Every column at full precision, as `fit` reads it.
Table full_table(const Json& sweep);
/// The main columns, for people.
Table short_table(const Json& sweep);

}  // namespace overlapsim
