#pragma once

#include "scenario/simulation.hpp"

namespace overlapsim {

/// Says how far to trust a result. A fitted scenario or a calibrated platform gives `interval_s` and `measure_next`.
/// Any other gives `rests_on_estimate`, if one estimated figure of the platform decides most of the time.
void add_trust(Json& result, const Simulation& simulation, const Outcome& outcome);

}  // namespace overlapsim
