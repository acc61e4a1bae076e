#pragma once

#include <string>

#include "input/json.hpp"

namespace overlapsim {

/// Gives a sweep "titles", which name each varied path in words, and "labels". These hold, for each row, its settings
/// in words: `schedule.tasks.sweep.after=["halo"]` is "sweep after halo", and `job.nodes=16` is "16 nodes".
void add_labels(Json& sweep);

/// A row's values for the paths of one axis, without their names.
std::string values_on_axis(const Json& sweep, const Json& row, int axis);

}  // namespace overlapsim
