#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/graph.hpp"
#include "input/expression.hpp"

namespace overlapsim {

/// A user's task with the loops around it unrolled. `after` and `waits_for` hold places in the list.
struct ListedTask {
  Task task;
  bool follows_previous = true;
  std::optional<Value> only;
};

/// Also fills in the graph's names and stages.
std::vector<ListedTask> read_task_list(const Value& tasks, Scope& scope, Graph& graph);

}  // namespace overlapsim
