#pragma once

#include "recording/trace.hpp"

namespace overlapsim::recorded {

/// Finds collectives that the program makes of blocking messages to or from rank 0, since their messages follow no
/// grid. A loop over all other ranks becomes a linear gather or scatter, and a binomial tree a reduction or a
/// broadcast.
/// Unless it `may_round`, it does so only where the messages stay just as they are.
void find_trees(Trace& trace, bool may_round);

}  // namespace overlapsim::recorded
