#pragma once

#include <string>

#include "input/json.hpp"

namespace overlapsim {

/// What ran where, in two lines.
std::string heading_text(const Json& result);

/// The short report that `run` prints.
std::string summary_text(const Json& result);

}  // namespace overlapsim
