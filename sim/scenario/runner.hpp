#pragma once

#include "process/workers.hpp"
#include "scenario/simulation.hpp"

namespace overlapsim {

/// Workers that all simulate by one method.
struct Runner : Workers {
  Method method;

  /// For a worker's piece of work to call.
  Json simulate_here(const Scenario& scenario) const { return simulate(prepare(scenario), {method}); }
};

}  // namespace overlapsim
