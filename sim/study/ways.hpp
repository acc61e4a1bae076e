#pragma once

#include <vector>

#include "scenario/settings.hpp"
#include "scenario/simulation.hpp"

namespace overlapsim {

/// A change to a scenario that keeps its nodes, and is meant to keep its problem.
struct Way {
  Settings changes;  ///< What a user would do differently.
  Settings sizes{};  ///< The counts of ranks and threads, and what holds the nodes and the problem as they are.
};

/// Ways that exclude each other.
using Ways = std::vector<Way>;

/// All that is worth a try on this simulation: the schedule's own choices, progress, ranks against threads, and
/// placement.
std::vector<Ways> ways_to_try(const Simulation& simulation);

}  // namespace overlapsim
