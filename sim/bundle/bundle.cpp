#include "bundle/bundle.hpp"

#include <algorithm>
#include <filesystem>

#include "base/names.hpp"

namespace overlapsim {

std::vector<std::string> bundled_names(const std::string& folder) {
  std::vector<std::string> names;
  for (const auto& entry : bundled_files()) {
    const std::filesystem::path path = entry.first;
    if (path.parent_path() == folder && path.extension() == ".json") names.push_back(path.stem());
  }
  std::sort(names.begin(), names.end());
  return names;
}

std::optional<std::string_view> bundled_json(const std::string& folder, std::string_view name) {
  for (const std::string& known : bundled_names(folder)) {
    if (same_name(known, trimmed(name))) return bundled_files().at(std::filesystem::path(folder) / (known + ".json"));
  }
  return std::nullopt;
}

}  // namespace overlapsim
