#pragma once

#include <optional>
#include <string>

#include "input/json.hpp"

namespace overlapsim {

/// The version of a scenario's layout. `emit` states it, and a file that does not is taken to be of this one.
inline constexpr int scenario_format = 2;

/// Rewrites a scenario of format 1 so that it keeps its meaning. Any other document stays as it is.
void migrate(Json& document);

/// For a scenario that states no format, and looks as if it was written for format 1's reading of its order.
std::optional<std::string> migration_note(const Json& document);

}  // namespace overlapsim
