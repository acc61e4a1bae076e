#pragma once

#include "support.hpp"

namespace overlapsim::testing {

/// A small job of any generator, topology and mapping. Every cost in it is `scale` times as large as at 1.
/// A few are impossible, and are refused.
Scenario random_scenario(unsigned seed, bool is_noisy, double scale = 1);

/// A halo whose rows of ranks each lie on one node. Its walls, figures or caches may still tell their ranks apart.
Scenario random_rows(unsigned seed);

}  // namespace overlapsim::testing
