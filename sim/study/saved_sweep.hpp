#pragma once

#include <optional>
#include <string>

#include "input/json.hpp"

namespace overlapsim {

/// The sweep that a file holds as CSV or as JSON, with its ratios worked out anew. Absent if the file is a scenario.
std::optional<Json> load_saved_sweep(const std::string& name);

}  // namespace overlapsim
