#pragma once

#include "scenario/runner.hpp"
#include "scenario/settings.hpp"

namespace overlapsim {

/// Searches for faster ways to run the same problem on the same nodes. It takes one set of alternatives at a time,
/// keeps the best of each, and goes round until none gains: so it finds a good way, and not surely the best.
///
/// Gives {"as_written": result, "tried", "too_slow", "too_dear" and "other_problems": counts, "rows": the fastest
/// first}.
Json advise(const Scenario& scenario, const Runner& runner, int shown);

}  // namespace overlapsim
