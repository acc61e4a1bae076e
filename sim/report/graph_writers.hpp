#pragma once

#include <string>

#include "input/json.hpp"
#include "replay/setup.hpp"

namespace overlapsim {

/// A scenario's `schedule` of the kind `graph`, which replays as `graph` does.
Json graph_schedule(const Graph& graph);

/// One step of each program, for Graphviz.
std::string graph_dot(const Graph& graph);

struct GoalExport {
  std::string text;
  bool may_queue_sends = false;  ///< Some that could be under way together have had to share a NIC.
};

/// Every step of every rank, for LogGOPSim. What GOAL cannot say is refused by name.
GoalExport graph_goal(const Setup& setup);

}  // namespace overlapsim
