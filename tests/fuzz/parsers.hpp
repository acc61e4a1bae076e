#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace overlapsim::testing {

extern const std::vector<std::string> parser_names;

/// Returns whether the parser took the text. It may refuse it, and may fail in no other way.
bool feed_parser(const std::string& name, std::string_view text);

}  // namespace overlapsim::testing
