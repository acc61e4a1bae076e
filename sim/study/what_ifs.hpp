#pragma once

#include <functional>
#include <vector>

#include "scenario/simulation.hpp"

namespace overlapsim {

struct WhatIf {
  const char* label;
  std::function<void(Simulation&)> change;
};

/// A better machine in each of the respects that can limit this simulation.
std::vector<WhatIf> what_ifs(const Simulation& simulation);

/// Of kernels and copies on GPUs, and the syncs too.
void make_launches_free(Simulation& simulation);

}  // namespace overlapsim
