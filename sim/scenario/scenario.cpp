#include "scenario/scenario.hpp"

#include <functional>

#include "base/error.hpp"
#include "base/names.hpp"
#include "bundle/bundle.hpp"
#include "input/text_file.hpp"
#include "scenario/migration.hpp"
#include "scenario/platforms.hpp"

namespace overlapsim {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t line_width = 120;

using PathVisitor = std::function<void(std::string&)>;

/// Of a schedule, a loop or a task.
void for_each_file(Json& item, const PathVisitor& visit) {
  if (item.is_array()) {
    for (Json& each : item) for_each_file(each, visit);
  }
  if (item.contains("file") && item["file"].is_string()) visit(item["file"].get_ref<std::string&>());
  if (item.contains("tasks")) for_each_file(item["tasks"], visit);
}

void for_each_path(Json& document, const PathVisitor& visit) {
  if (document.contains("schedule")) for_each_file(document["schedule"], visit);
  for (const std::string place : {"/platform", "/platform/extends", "/job/mapping/file", "/job/mapping/hosts"}) {
    const Json::json_pointer pointer(place);
    if (!document.contains(pointer) || !document[pointer].is_string()) continue;
    auto& path = document[pointer].get_ref<std::string&>();
    if (!place.starts_with("/platform") || !is_platform_name(path)) visit(path);
  }
}

Json seen_from(Json document, const fs::path& folder) {
  for_each_path(document, [&](std::string& path) {
    if (fs::path(path).is_relative()) path = fs::proximate(fs::absolute(path), fs::absolute(folder / "."));
    if (is_platform_name(path)) path.insert(0, "./");
  });
  return document;
}

std::string one_line(const Json& json) {
  if (!json.is_structured()) return json_text(json);
  std::vector<std::string> items;
  for (const auto& entry : json.items())
    items.push_back((json.is_object() ? json_text(entry.key()) + ": " : "") + one_line(entry.value()));
  return (json.is_object() ? "{" : "[") + joined(items) + (json.is_object() ? "}" : "]");
}

std::string laid_out(const Json& json, const std::string& indent) {
  const bool holds_structures =
      std::any_of(json.begin(), json.end(), [](const Json& item) { return item.is_structured(); });
  std::string line = one_line(json);
  const bool is_task = json.is_object() && json.contains("op");
  if (!json.is_structured() || is_task || (json.is_array() && !holds_structures) ||
      (!indent.empty() && line.size() < line_width)) {
    return line;
  }
  std::vector<std::string> items;
  for (const auto& entry : json.items()) {
    items.push_back(indent + "  " + (json.is_object() ? json_text(entry.key()) + ": " : "") +
                    laid_out(entry.value(), indent + "  "));
  }
  return fmt::format("{}\n{}\n{}{}", line.front(), joined(items, ",\n"), indent, line.back());
}

Scenario read_scenario(const std::string& name) {
  if (name == "-") {
    static const Json piped = parse_json(read_text_file("/dev/stdin"), "standard input");
    if (!piped.is_object()) refuse(R"(standard input: write an object with "platform" and "schedule")");
    return {piped, "standard input"};
  }
  const fs::path path = name;
  std::error_code fault;
  const bool is_bare = !path.has_parent_path() && (!fs::exists(path, fault) || fs::is_directory(path, fault));
  if (is_bare && !path.has_extension()) {
    if (const auto text = bundled_json("examples", name)) return {parse_json(*text, name), name};
    refuse(R"("{}" is neither a file nor an example. {})", printable(name),
           suggestion(name, bundled_names("examples")));
  }
  Scenario scenario{parse_json(read_text_file(path), name), name};
  if (!scenario.document.is_object()) refuse(R"({}: write an object with "platform" and "schedule")", name);
  anchor_paths(scenario.document, path.parent_path());
  return scenario;
}

}  // namespace

Scenario load_scenario(const std::string& name) {
  Scenario scenario = read_scenario(name);
  migrate(scenario.document);
  return scenario;
}

void anchor_paths(Json& document, const fs::path& folder) {
  for_each_path(document, [&](std::string& path) { path = folder / path; });
}

std::vector<fs::path> named_files(const Scenario& scenario) {
  std::vector<fs::path> files;
  Json document = scenario.document;
  for_each_path(document, [&](const std::string& path) { files.emplace_back(path); });
  if (document.contains("platform")) resolve_platform(document["platform"], &files);
  return files;
}

std::string scenario_text(Json document, const fs::path& folder) {
  return laid_out(seen_from(std::move(document), folder), "") + "\n";
}

std::string platform_text(const Json& platform, const fs::path& folder) {
  return laid_out(seen_from({{"platform", platform}}, folder)["platform"], "") + "\n";
}

}  // namespace overlapsim
