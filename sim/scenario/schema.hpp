#pragma once

#include "input/json.hpp"

namespace overlapsim {

/// JSON Schemas for editors, made from the same declarations that read the files.
Json scenario_schema();
Json platform_schema();

}  // namespace overlapsim
