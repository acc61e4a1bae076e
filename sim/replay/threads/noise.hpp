#pragma once

#include "replay/context.hpp"

namespace overlapsim {

/// What jitter and the node's own speed multiply a compute task's cost by.
double slowdown(const Context& context, const Call& call);

/// The time that the operating system takes from a task that keeps threads busy for `thread_seconds`.
double detour_time(const Context& context, const Call& call, double thread_seconds);

}  // namespace overlapsim
