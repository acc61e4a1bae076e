#pragma once

#include <string>

#include "scenario/runner.hpp"
#include "scenario/settings.hpp"

namespace overlapsim {

/// Each side is a scenario or a result saved by `run --json`. A noisy scenario runs with `seeds` seeds, but against a
/// saved result, only with its own: luck would otherwise pass for a change.
///
/// Gives {"slowdown", "rows": the step and then each stage, "notes"}.
Json compare(const std::string& old_name, const std::string& new_name, const Settings& settings, int seeds,
             const Runner& runner);

}  // namespace overlapsim
