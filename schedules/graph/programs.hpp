#pragma once

#include "schedules/graph/task_list.hpp"

namespace overlapsim {

/// Gives the graph one program for each set of ranks that `only` keeps together.
void deal_programs(const std::vector<ListedTask>& listed, Graph& graph);

}  // namespace overlapsim
