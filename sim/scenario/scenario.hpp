#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "input/json.hpp"

namespace overlapsim {

/// A scenario as written, before it is checked. Its paths lead from the working folder.
struct Scenario {
  Json document;
  std::string origin;  ///< Names it in messages.
};

/// A file, the name of a bundled example, or "-" for standard input.
Scenario load_scenario(const std::string& name);

/// Makes the paths in `document`, which lead from `folder`, lead from the working folder.
void anchor_paths(Json& document, const std::filesystem::path& folder);

/// The files that the scenario names, and those that its platform extends.
std::vector<std::filesystem::path> named_files(const Scenario& scenario);

/// As a file that will be saved in `folder`: short objects on one line, and paths that lead from there.
std::string scenario_text(Json document, const std::filesystem::path& folder);
std::string platform_text(const Json& platform, const std::filesystem::path& folder);

}  // namespace overlapsim
