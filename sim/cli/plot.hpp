#pragma once

#include <string>
#include <vector>

namespace overlapsim {

/// Becomes the Python package's `plot` command, which calls this program back.
[[noreturn]] void start_plot(const std::vector<std::string>& arguments);

}  // namespace overlapsim
