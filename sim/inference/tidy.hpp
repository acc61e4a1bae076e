#pragma once

#include "recording/trace.hpp"

// Ways to make a trace's steps and ranks more alike, and safe to replay, while its messages stay the same.
namespace overlapsim::recorded {

/// Puts in a fixed order the waits, and the receives from any source, that came in the order of chance.
void settle_chance(Trace& trace);

/// Marks as buffered the sends at which the program would deadlock if no message were eager.
void buffer_unsafe_sends(Trace& trace);

/// Replaces the tags by the fewest that keep each message with its receive: all 0, unless one overtakes another.
void simplify_tags(Trace& trace);

}  // namespace overlapsim::recorded
