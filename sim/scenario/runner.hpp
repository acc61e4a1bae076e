#pragma once

#include "process/workers.hpp"
#include "scenario/simulation.hpp"

namespace overlapsim {

/// Workers that all simulate by one method.
struct Runner : Workers {
  Method method;

  /// For studies that need times alone, and so can save the search for load imbalance.
  ReplayOptions for_times() const { return {.method = method, .finds_imbalance = false}; }

  /// For a worker's piece of work to call.
  Json simulate_here(const Scenario& scenario) const { return simulate(prepare(scenario), for_times()); }
};

}  // namespace overlapsim
