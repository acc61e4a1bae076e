#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "schedules/generator.hpp"

namespace overlapsim {

/// A rank's block along one axis, and how many of its two ends have a neighbour.
struct Side {
  int cells = 0;
  int faces = 0;

  bool operator==(const Side&) const = default;
  double grown_by(double layers) const { return std::max(0.0, cells + faces * layers); }
};

using Block = std::vector<Side>;

inline double cells_of(const Block& block, double extra_layers) {
  double cells = 1;
  for (const Side& side : block) cells *= side.grown_by(extra_layers);
  return cells;
}

/// A stencil's cells, and how they are dealt to the ranks.
struct StencilDomain {
  Shape split;
  Shape cells;  ///< Of one rank. Either this or `grid` is given.
  Shape grid;
  std::vector<bool> periodic;

  int axes() const { return static_cast<int>(std::max(cells.size(), grid.size())); }
  Scaling scaling() const;

  /// Gives every list one entry an axis, and chooses what is open of the split. The functions below need that.
  void complete(const JobSize& job);

  /// The first ranks take the cells that do not divide evenly.
  Side side_at(int axis, int place) const;
  /// Absent if it is too large to be given as `grid`.
  std::optional<Shape> whole_grid() const;
  /// The splits of as many ranks whose blocks of `grid` have the least surface.
  std::vector<Shape> compact_splits() const;
};

}  // namespace overlapsim
