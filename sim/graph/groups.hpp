#pragma once

#include <vector>

#include "graph/task.hpp"

namespace overlapsim {

/// The lines or planes of a rank grid along some axes: in 4x3, axis 1 makes the groups {0, 4, 8}, {1, 5, 9}, ...
class Groups {
 public:
  Groups(const Grid& ranks, AxisSet axes);

  /// The axes along which members differ. Equal sets make equal groups.
  AxisSet axes() const { return axes_; }
  int size() const { return static_cast<int>(offsets_.size()); }
  int first_member(int rank) const;
  std::vector<int> members(int rank) const;

 private:
  const Grid* ranks_;
  AxisSet axes_;
  std::vector<int> offsets_{0};
};

/// Those of `axes` that the grid has, and splits.
AxisSet split_axes(const Grid& ranks, AxisSet axes);

int group_size(const Grid& ranks, AxisSet axes);

bool in_one_group(const Grid& ranks, AxisSet axes, int one, int other);

}  // namespace overlapsim
