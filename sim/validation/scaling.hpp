#pragma once

#include "scenario/runner.hpp"
#include "validation/experiment.hpp"

namespace overlapsim {

/// Calibrates or fits on the small runs, as a user would, and returns a row for each large one.
std::vector<Json> predict_large_runs(const ScalingData& data, const Runner& runner);

}  // namespace overlapsim
