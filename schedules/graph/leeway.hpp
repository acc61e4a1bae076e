#pragma once

#include "schedules/alternatives.hpp"
#include "schedules/graph/task_list.hpp"

namespace overlapsim {

/// What can be tried on any user's tasks: other algorithms for the collectives, and polls while requests are open.
Leeway leeway_of(const TaskList& list);

}  // namespace overlapsim
