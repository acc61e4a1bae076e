#pragma once

#include "recording/trace.hpp"

namespace overlapsim::recorded {

/// Gives the receives of `unknown` source the messages that no other receive takes. Those that get none are taken to
/// be from MPI_PROC_NULL.
///
/// If it works out for all ranks, a message that is sent before its sender's n-th wait goes to a receive that ends in
/// the n-th wait or later, as in a halo exchange. Otherwise a rank's messages are spread evenly over its receives.
void find_lost_sources(Trace& trace);

}  // namespace overlapsim::recorded
