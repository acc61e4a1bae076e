#pragma once

#include "scenario/runner.hpp"
#include "validation/experiment.hpp"

namespace overlapsim {

/// Fits each part to its given figures, then appends a row for every figure to `report["rows"]`, and the fitted
/// values to `report["fitted"]`. A row that is past its gate, or its limit as a known miss, has "ci": false.
void validate(const Experiment& experiment, const Runner& runner, Json& report);

}  // namespace overlapsim
