#include "graph/groups.hpp"

#include <numeric>

namespace overlapsim {

Groups::Groups(std::vector<int> colours) : group_of_(std::move(colours)), place_of_(group_of_.size(), none) {
  std::vector<int> group_of_colour(group_of_.size(), none);
  for (std::size_t rank = 0; rank < group_of_.size(); ++rank) {
    if (group_of_[rank] == none) continue;
    int& group = group_of_colour[group_of_[rank]];
    if (group == none) {
      group = count();
      starts_.push_back(0);
    }
    group_of_[rank] = group;
    place_of_[rank] = starts_[group + 1]++;
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  members_.resize(starts_.back());
  for (int rank = 0; rank < std::ssize(group_of_); ++rank) {
    if (group_of_[rank] != none) members_[starts_[group_of_[rank]] + place_of_[rank]] = rank;
  }
}

Groups Groups::along(const Grid& ranks, AxisSet axes) {
  // Each rank's colour is its group's first member. The colours of one axis more are copies of those so far.
  std::vector<int> colours{0};
  colours.reserve(ranks.size());
  for (int speed = 0; speed < ranks.axes(); ++speed) {
    const int axis = ranks.axis_by_speed(speed);
    const int stride = ranks.stride(axis);
    const int step = (axes & axis_set(axis)) != 0 ? 0 : stride;
    for (int rank = stride; rank < stride * ranks.extent(axis); ++rank)
      colours.push_back(colours[rank - stride] + step);
  }
  return Groups(std::move(colours));
}

void Groups::reorder(int group, const std::vector<int>& members) {
  for (int place = 0; place < size(group); ++place) {
    members_[starts_[group] + place] = members[place];
    place_of_[members[place]] = place;
  }
}

AxisSet split_axes(const Grid& ranks, AxisSet axes) {
  AxisSet split = 0;
  for (int axis = 0; axis < ranks.axes(); ++axis) {
    if (ranks.extent(axis) > 1) split |= axis_set(axis);
  }
  return split & axes;
}

}  // namespace overlapsim
