#pragma once

#include <algorithm>
#include <optional>

#include "inference/outline.hpp"

namespace overlapsim::recorded {

/// Who runs an item and with whom, said for any count of ranks. What is absent could not be said so.
struct Role {
  struct Conditions {
    std::vector<std::string> of_walls;  ///< That its peer exists.
    std::vector<std::string> of_rank;
    std::vector<std::string> of_grid;

    bool operator==(const Conditions&) const = default;
  };

  std::optional<Conditions> conditions;
  std::optional<Shape> offset;   ///< Of a message's peer.
  std::optional<AxisSet> axes;   ///< Of a collective's groups.
  bool is_one_group = false;     ///< Or else all that run it are one group.
  std::optional<int> root;       ///< A place in the group, or `none` for its last.
  bool is_idle = false;          ///< A collective in which each rank is alone.
  bool has_one_witness = false;  ///< It depends on the size, and only one trace shows it.

  bool reaches_far() const {
    return offset && std::ranges::any_of(*offset, [](int step) { return std::abs(step) > 1; });
  }
};

/// By item.
std::vector<Role> roles_of(const Outline& outline, const Population& population);

/// The place of a collective's root in the part's group.
int root_place(const Part& part, const Population& population);

}  // namespace overlapsim::recorded
