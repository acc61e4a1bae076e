#pragma once

#include <string>

#include "input/json.hpp"
#include "replay/setup.hpp"

namespace overlapsim {

/// A scenario's `schedule` of the kind `graph`, which replays as `graph` does.
Json graph_schedule(const Graph& graph);

/// One step of each program, for Graphviz.
std::string graph_dot(const Graph& graph);

/// Every step of every rank, for LogGOPSim. What GOAL cannot say is refused by name.
std::string graph_goal(const Setup& setup);

}  // namespace overlapsim
