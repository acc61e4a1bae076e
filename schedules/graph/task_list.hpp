#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/graph.hpp"
#include "input/expression.hpp"

namespace overlapsim {

/// A user's task with the loops around it unrolled. `task.name`, `after` and a wait's requests hold places in the list.
struct ListedTask {
  Task task;
  bool follows_previous = true;
  std::optional<Value> only;
  std::optional<Value> group{};
  std::vector<std::pair<std::string, int>> indexes{};  ///< The loops' indexes that those two name, and their values.
  int name = none;  ///< `none` if its `if` is false: then it only passes on what it follows.
  int written = 0;  ///< In TaskList::paths.
};

struct TaskList {
  std::vector<ListedTask> tasks;
  std::vector<std::string> paths;  ///< By which a setting reaches each task as it is written: "tasks.sweep".
};

/// Also fills in the graph's names and stages.
TaskList read_task_list(const Value& tasks, Scope& scope, Graph& graph);

}  // namespace overlapsim
