#pragma once

#include <vector>

#include "replay/context.hpp"
#include "replay/mpi/pacing.hpp"

namespace overlapsim {

/// From the tally.
std::vector<StageOutcome> stage_outcomes(const Context& context, const Pacing& pacing);

/// Makes the parts of an extrapolated run add up to its time. What is missing or too much is taken to be waiting.
void fill_with_waiting(Outcome& outcome);

}  // namespace overlapsim
