#pragma once

#include "scenario/runner.hpp"

namespace overlapsim {

/// Why a scenario takes its time: {"result", "critical_path", "what_if", "bounds"}, with times per step.
Json explain(const Scenario& scenario, const Runner& runner);

}  // namespace overlapsim
