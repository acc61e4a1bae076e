#pragma once

#include "input/json.hpp"
#include "report/table.hpp"

// What `validate` prints of its report.
namespace overlapsim {

/// Whether a row's gate can fail the check.
bool is_gated(const Json& row);

/// A line for each figure of a paper. The many rows of a machine's timings are left out, unless `with_timings`.
Table figures_table(const Json& report, bool with_timings);

/// The errors of all measurements that no fit saw, by experiment and together, beside the trend line's.
Table errors_table(const Json& report);

std::string gates_text(const Json& report);

}  // namespace overlapsim
