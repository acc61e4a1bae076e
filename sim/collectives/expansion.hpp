#pragma once

#include "graph/graph.hpp"
#include "machine/placement.hpp"

namespace overlapsim {

/// The same schedule with a program for each rank, in which every collective is its sends and receives. A member
/// begins a round when its own last one is complete, so rounds drift apart as they do on a real machine.
Graph expand_collectives(const Graph& graph, const Platform& platform, const Placement& placement,
                         double memory_budget = unlimited);

}  // namespace overlapsim
