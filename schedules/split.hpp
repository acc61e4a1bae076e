#pragma once

#include <string>
#include <vector>

#include "schedules/generator.hpp"

// A split gives the ranks along each axis. As in MPI_Dims_create, a 0 in it is chosen to fit the job.
namespace overlapsim {

Field& declare_split(Form& form, Shape& split, int least_axes, int most_axes, const std::string& help);

/// Whether it is left out, or holds a 0.
bool is_open(const Shape& split);

/// `open` with its zeros as near each other as the job's ranks allow: 0x1x0 on 24 ranks is 6x1x4.
Shape even_split(const Shape& open, const JobSize& job);

/// Every way to fill in the zeros of `open` with the job's ranks.
std::vector<Shape> possible_splits(const Shape& open, const JobSize& job);

/// All ways to write `count` as a product of `axes` factors, in order.
std::vector<Shape> factorings(int count, int axes);

Alternatives other_splits(const std::vector<Shape>& splits);

/// Of a schedule whose `split` fixes its ranks, until it is changed by `opening`.
Scaling scaling_by_split(const Shape& split, const Edit& opening = {"split"});

}  // namespace overlapsim
