#include "graph/groups.hpp"

namespace overlapsim {

AxisSet split_axes(const Grid& ranks, AxisSet axes) {
  AxisSet split = 0;
  for (int axis = 0; axis < ranks.axes(); ++axis) {
    if (ranks.extent(axis) > 1) split |= axis_set(axis);
  }
  return split & axes;
}

int group_size(const Grid& ranks, AxisSet axes) {
  int size = 1;
  for (int axis = 0; axis < ranks.axes(); ++axis) size *= (axes & axis_set(axis)) != 0 ? ranks.extent(axis) : 1;
  return size;
}

bool in_one_group(const Grid& ranks, AxisSet axes, int one, int other) {
  for (int axis = 0; axis < ranks.axes(); ++axis) {
    if ((axes & axis_set(axis)) == 0 && ranks.coordinate(one, axis) != ranks.coordinate(other, axis)) return false;
  }
  return true;
}

Groups::Groups(const Grid& ranks, AxisSet axes) : ranks_(&ranks), axes_(split_axes(ranks, axes)) {
  for (int speed = 0; speed < ranks.axes(); ++speed) {
    const int axis = ranks.axis_by_speed(speed);
    if ((axes_ & axis_set(axis)) == 0) continue;
    const int line = size();
    for (int place = 1; place < ranks.extent(axis); ++place) {
      for (int member = 0; member < line; ++member) offsets_.push_back(offsets_[member] + place * ranks.stride(axis));
    }
  }
}

int Groups::first_member(int rank) const {
  int first = rank;
  for (int axis = 0; axis < ranks_->axes(); ++axis) {
    if ((axes_ & axis_set(axis)) != 0) first -= ranks_->coordinate(rank, axis) * ranks_->stride(axis);
  }
  return first;
}

std::vector<int> Groups::members(int rank) const {
  const int first = first_member(rank);
  std::vector<int> result = offsets_;
  for (int& member : result) member += first;
  return result;
}

}  // namespace overlapsim
