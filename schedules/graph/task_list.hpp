#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/graph.hpp"
#include "schedules/graph/rank_scope.hpp"

namespace overlapsim {

/// A user's task with the loops around it unrolled. `task.name`, `after` and a wait's requests hold places in the list.
struct ListedTask {
  Task task;
  bool follows_previous = true;
  const RankSet* ranks = nullptr;  ///< That run it; null for all.
  int name = none;                 ///< `none` if its `if` is false: then it only passes on what it follows.
  int written = 0;                 ///< In TaskList::paths.
};

struct TaskList {
  std::vector<ListedTask> tasks;
  std::vector<std::string> paths;  ///< By which a setting reaches each task as it is written: "tasks.sweep".
};

/// Also fills in the graph's names, stages, groups and edges. `steps` is absent where the schedule does not give them.
TaskList read_task_list(const Value& tasks, RankScope& ranks, Graph& graph, std::optional<int> steps);

}  // namespace overlapsim
