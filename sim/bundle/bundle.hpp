#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace overlapsim {

extern const char* const version;

/// The files that the program carries, by their paths in the project.
const std::map<std::string, std::string_view>& bundled_files();

/// The JSON files of a folder such as "platforms", without their ending.
std::vector<std::string> bundled_names(const std::string& folder);

/// Of any letter case.
std::optional<std::string_view> bundled_json(const std::string& folder, std::string_view name);

}  // namespace overlapsim
