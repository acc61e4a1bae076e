#pragma once

#include <string>
#include <vector>

#include "inference/outline.hpp"

namespace overlapsim::recorded {

/// The rows of the report that an item counts toward.
struct ItemStages {
  std::string call;
  std::string compute;
};

/// Calls are named after the function that makes them, or else after what they do. Messages that no compute parts share
/// a stage, and compute is named after the call that follows it.
std::vector<ItemStages> stages_of(const Outline& outline);

}  // namespace overlapsim::recorded
