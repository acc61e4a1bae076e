#pragma once

#include "replay/plan.hpp"
#include "replay/shortcuts/folding.hpp"

namespace overlapsim {

/// Refuses, before it starts, a run that cannot fit in `memory_budget` or would route messages for hours.
void check_capacity(const Setup& setup, const Plan& plan, const Folding& folding, double memory_budget,
                    bool may_sample);

}  // namespace overlapsim
