#pragma once

#include <string>

#include "input/json.hpp"

namespace overlapsim {

/// One HTML page that needs no other file. `content` has a title, runs (label, summary, result) and perhaps a sweep.
std::string html_page(const Json& content);

}  // namespace overlapsim
