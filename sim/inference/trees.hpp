#pragma once

#include "recording/trace.hpp"

namespace overlapsim::recorded {

/// Finds collectives that the program makes of blocking messages to or from rank 0, since their messages follow no
/// grid. A loop over all other ranks becomes a linear gather or scatter, and a binomial tree a reduction or a
/// broadcast.
void find_trees(Trace& trace);

}  // namespace overlapsim::recorded
