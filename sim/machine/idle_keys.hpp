#pragma once

#include <string>
#include <vector>

#include "machine/platform.hpp"

namespace overlapsim {

/// A sentence for each key that the platform gives, but that can limit no job.
std::vector<std::string> idle_keys(const Platform& platform);

}  // namespace overlapsim
