#include "schedules/stencil_domain.hpp"

#include "base/limits.hpp"
#include "schedules/split.hpp"

namespace overlapsim {
namespace {

/// Zeros, but for axes that were left whole on purpose: those one cell thick, and all ones if an even split of so many
/// ranks would leave fewer.
Shape opened(const Shape& split, const Shape& extents) {
  const auto whole_axes = [](const Shape& shape) { return std::count(shape.begin(), shape.end(), 1); };
  const int ranks = static_cast<int>(std::min<double>(volume(split), limits::ranks));
  const bool keeps_ones = whole_axes(split) > whole_axes(nearest_cube(ranks, std::ssize(split)));
  Shape open(split.size());
  for (std::size_t axis = 0; axis < split.size(); ++axis) {
    const bool is_flat = extents.size() == split.size() && extents[axis] == 1;
    if (split[axis] == 1 && (keeps_ones || is_flat)) open[axis] = 1;
  }
  return is_open(open) ? open : Shape(split.size());
}

}  // namespace

Scaling StencilDomain::scaling() const {
  Scaling found =
      is_open(split) ? Scaling() : scaling_by_split(split, {"split", opened(split, grid.empty() ? cells : grid)});
  // One number in `cells` or `grid` serves any number of axes, so the other keys may be all that tells them.
  if (!split.empty() || axes() > 1) found.implied = {{"split", Shape(std::max<std::size_t>(axes(), split.size()))}};
  return found;
}

void StencilDomain::complete(const JobSize& job) {
  if (cells.empty() == grid.empty()) refuse(R"(schedule: give either "cells" (of one rank) or "grid" (of the domain))");
  for (Shape* box : {&cells, &grid}) {
    if (box->size() == 1 && !split.empty()) box->resize(split.size(), int{box->front()});
  }
  if (split.empty()) split.resize(axes());
  if (std::ssize(split) != axes()) refuse("schedule.split: give one number for each of the {} axes", axes());
  for (std::size_t axis = 0; axis < grid.size(); ++axis) {
    if (grid[axis] == 1 && split[axis] == 0) split[axis] = 1;
  }
  if (is_open(split)) split = even_split(split, job);
  if (periodic.size() <= 1) periodic.assign(axes(), periodic.empty() || periodic.front());
  if (std::ssize(periodic) != axes())
    refuse("schedule.periodic: give one value, or one for each of the {} axes", axes());
}

Side StencilDomain::side_at(int axis, int place) const {
  const int ranks = split[axis];
  const int own = grid.empty() ? cells[axis] : grid[axis] / ranks + (place < grid[axis] % ranks ? 1 : 0);
  if (ranks == 1) return {own, 0};
  return {own, periodic[axis] || (place > 0 && place < ranks - 1) ? 2 : 1};
}

std::optional<Shape> StencilDomain::whole_grid() const {
  Shape whole = grid;
  for (std::size_t axis = 0; axis < cells.size(); ++axis) {
    if (1.0 * cells[axis] * split[axis] > 1e9) return std::nullopt;
    whole.push_back(cells[axis] * split[axis]);
  }
  return whole;
}

std::vector<Shape> StencilDomain::compact_splits() const {
  const auto surface = [&](const Shape& other) {
    double sum = 0;
    for (int axis = 0; axis < axes(); ++axis) sum += other[axis] > 1 ? 1.0 * other[axis] / grid[axis] : 0;
    return sum;
  };
  std::vector<Shape> splits = factorings(static_cast<int>(volume(split)), axes());
  std::stable_sort(splits.begin(), splits.end(),
                   [&](const Shape& one, const Shape& other) { return surface(one) < surface(other); });
  splits.resize(std::min<std::size_t>(splits.size(), 8));
  return splits;
}

}  // namespace overlapsim
