#pragma once

#include <vector>

#include "schedules/generator.hpp"

namespace overlapsim {

/// The job's ranks, for a generator whose split is left out.
int ranks_to_split(const JobSize& job);

/// All ways to write `count` as a product of `axes` factors, in order.
std::vector<Shape> factorings(int count, int axes);

/// Of a schedule whose `split` fixes its ranks, until it is set to `open_split`.
Scaling scaling_by_split(const Shape& split, const Edit& open_split = {"split"});

}  // namespace overlapsim
