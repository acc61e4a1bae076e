#pragma once

#include "graph/graph.hpp"
#include "machine/placement.hpp"

namespace overlapsim {

/// For formats that have no collectives: the same schedule with a program for each rank, in which every collective is
/// the sends, receives and local work of its plan.
Graph expand_collectives(const Graph& graph, const Platform& platform, const Placement& placement);

}  // namespace overlapsim
