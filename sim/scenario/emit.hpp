#pragma once

#include "scenario/scenario.hpp"

namespace overlapsim {

/// The scenario with its schedule written out as a `graph`, and the placement that its generator chose spelt out.
Json emit_scenario(const Scenario& scenario);

}  // namespace overlapsim
