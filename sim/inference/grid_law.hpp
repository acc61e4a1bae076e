#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "recording/trace.hpp"

namespace overlapsim::recorded {

/// How a program lays its ranks out at any count of them. The last axis is fastest, as with MPI_Cart_create.
struct GridLaw {
  std::vector<std::string> sides;  ///< As expressions.
  std::vector<Grid> grids;         ///< By trace.
  std::vector<bool> is_periodic{};
  bool knows_ends = true;  ///< False if some axis may have walls or be periodic, for all that the traces show.
  /// False if all grids are squares or cubes, and it matters which axis gets more ranks. The law then holds for such
  /// alone.
  bool knows_order = true;

  int axes() const { return static_cast<int>(sides.size()); }
  /// The shorter way round a periodic axis, and forward if both are as long.
  Shape offset(int trace, int from, int to) const;
  /// `none` past a wall.
  int moved(int trace, int rank, const Shape& offset) const;
};

/// All ranks in one row, with walls.
GridLaw row_of_ranks(std::span<const Trace> traces);

/// The grid of up to three axes on which the messages have the fewest different offsets, and the groups are lines or
/// planes. Several traces must follow MPI_Dims_create, with its axes in any order and perhaps one of a fixed side.
GridLaw find_grid(std::span<const Trace> traces);

/// The axes along which `members` are a line, a plane or all. Axes with a side of 1 are left out.
std::optional<AxisSet> axes_of(const std::vector<int>& members, const Grid& grid);

/// "px", "py" or "pz".
std::string side_name(int axis);

}  // namespace overlapsim::recorded
