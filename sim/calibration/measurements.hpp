#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "scenario/settings.hpp"

namespace overlapsim {

/// One row of a table of measurements. Times are seconds, per step but for the total.
struct MeasuredRun {
  int row = 0;
  Settings settings;
  /// By "time_per_step", "total_time", "time" (if those two are one), "communication", or "stage." and a name or a sum
  /// of names.
  std::vector<std::pair<std::string, double>> times;
  /// Such as "ranks": the run must come out with them.
  std::map<std::string, int> counts;
};

/// A title of the table, and the title that it is to be read as.
using ColumnChoices = std::vector<std::pair<std::string, std::string>>;

/// Reads the table that `sweep` writes, or one like it typed by hand. `origin` names it in messages.
std::vector<MeasuredRun> parse_measurements(std::string_view text, const std::string& origin,
                                            const ColumnChoices& choices, std::vector<std::string>& notes);

}  // namespace overlapsim
