#pragma once

#include <span>
#include <vector>

#include "graph/actions.hpp"

namespace overlapsim {

/// Disjoint groups of ranks, as one call of MPI_Comm_split makes them. A rank's place is its rank within its group.
class Groups {
 public:
  /// By each rank's colour, from 0 up to the count of ranks; `none` leaves it out. Members are in the order of their
  /// ranks, and groups in that of their first members.
  explicit Groups(std::vector<int> colours);

  /// The lines or planes along some axes: in 4x3, axis 1 makes the groups {0, 4, 8}, {1, 5, 9}, ...
  static Groups along(const Grid& ranks, AxisSet axes);

  int count() const { return static_cast<int>(starts_.size()) - 1; }
  /// `none` for a rank that is in no group.
  int group_of(int rank) const { return group_of_[rank]; }
  const std::vector<int>& colours() const { return group_of_; }
  int place_of(int rank) const { return place_of_[rank]; }
  int size(int group) const { return starts_[group + 1] - starts_[group]; }
  std::span<const int> members(int group) const {
    return {members_.data() + starts_[group], members_.data() + starts_[group + 1]};
  }

  /// Gives a group's members other places.
  void reorder(int group, const std::vector<int>& members);

 private:
  std::vector<int> group_of_;
  std::vector<int> place_of_;
  std::vector<int> starts_{0};
  std::vector<int> members_;
};

/// Those of `axes` that the grid has, and splits. Equal sets make equal groups.
AxisSet split_axes(const Grid& ranks, AxisSet axes);

}  // namespace overlapsim
