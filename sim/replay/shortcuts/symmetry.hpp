#pragma once

#include <vector>

#include "replay/plan.hpp"

namespace overlapsim {

/// Shifts of the nodes that leave the whole job as it is, but for its noise: programs, partners, groups and routes.
/// Each is checked rank by rank, and they turn different digits of a node's number, so they commute.
std::vector<Shift> find_symmetries(const Setup& setup, const Plan& plan);

/// Whether all ranks do the same at the same pace, so that on a free network none would wait for another.
bool are_ranks_alike(const Setup& setup);

}  // namespace overlapsim
