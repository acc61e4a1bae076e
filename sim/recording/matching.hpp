#pragma once

#include "recording/builder.hpp"

namespace overlapsim::recorded {

/// Gives all members of each collective call their mean bytes, and turns an uneven MPI_Alltoallv into its messages.
/// Refuses members that make different calls.
void match_collectives(TraceBuilder& builder);

/// Takes out the void calls, gives each part of a request a wait of its own, and sets every `partner`. Messages that
/// have none are counted, and left out. It can be called again after calls have changed.
void match_messages(Trace& trace);

}  // namespace overlapsim::recorded
