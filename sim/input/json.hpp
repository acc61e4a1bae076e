#pragma once

#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

namespace overlapsim {

using Json = nlohmann::ordered_json;

/// JSON with comments. Keys come back as `plain_key` spells them; a repeated key or deep nesting is refused.
Json parse_json(std::string_view text, const std::string& origin);

/// "Link-Bandwidth" is "link_bandwidth".
std::string plain_key(std::string_view key);

/// Text that is not valid UTF-8 gets replacement characters.
std::string json_text(const Json& json, int indent = -1);

}  // namespace overlapsim
