#include "scenario/settings.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

#include <boost/algorithm/string/replace.hpp>

#include "base/limits.hpp"
#include "base/overloaded.hpp"
#include "input/value.hpp"
#include "machine/job.hpp"
#include "scenario/migration.hpp"
#include "schedules/catalog.hpp"

namespace overlapsim {
namespace {

/// The tasks of a list and of its loops, by id.
void list_tasks(Json& list, std::map<std::string, Json*>& tasks) {
  for (Json& item : list) {
    if (!item.is_object()) continue;
    if (item.contains("id") && item["id"].is_string()) tasks.emplace(item["id"], &item);
    if (item.contains("tasks") && item["tasks"].is_array()) list_tasks(item["tasks"], tasks);
  }
}

/// Takes the longest id off the front of `path`: an id may hold dots.
Json* take_task(const std::map<std::string, Json*>& tasks, std::string_view& path) {
  for (std::size_t end = path.size(); end != path.npos && end > 0; end = path.rfind('.', end - 1)) {
    const std::string id(path.substr(0, end));
    auto found = tasks.find(id);
    if (found == tasks.end())
      found = std::find_if(tasks.begin(), tasks.end(), [&](const auto& task) { return same_name(task.first, id); });
    if (found == tasks.end()) continue;
    path.remove_prefix(std::min(path.size(), end + 1));
    return found->second;
  }
  return nullptr;
}

std::string_view take_key(std::string_view& path) {
  const std::string_view key = path.substr(0, path.find('.'));
  path.remove_prefix(std::min(path.size(), key.size() + 1));
  return key;
}

Json& step_into_list(Json& list, std::string_view& path, const std::string& whole) {
  std::map<std::string, Json*> tasks;
  list_tasks(list, tasks);
  if (Json* task = take_task(tasks, path)) return *task;
  std::vector<std::string> ids;
  for (const auto& task : tasks) ids.push_back(task.first);
  const std::string_view key = take_key(path);
  std::size_t index = 0;
  const auto [end, fault] = std::from_chars(key.data(), key.data() + key.size(), index);
  if (fault == std::errc() && end == key.data() + key.size() && index < list.size()) return list[index];
  if (ids.empty())
    refuse(R"({}: "{}" is no place in a list of {}: count from 0)", printable(whole), printable(key), list.size());
  refuse(R"({}: no task has the id "{}". {})", printable(whole), printable(key), suggestion(key, ids));
}

/// Makes the objects on the way. A platform or a mapping that is just a name becomes an object that says the same.
Json& place_of(Json& document, const std::string& whole) {
  Json* place = &document;
  std::string parent;
  int depth = 0;
  for (std::string_view path = whole; !path.empty();) {
    if (++depth > limits::nesting)
      refuse("{}: the path is past the limit of {} levels", printable(whole), limits::nesting);
    if (place->is_array()) {
      place = &step_into_list(*place, path, whole);
      continue;
    }
    if (place->is_string() && parent == "platform") *place = Json{{"extends", *place}};
    if (place->is_string() && parent == "mapping") *place = Json{{is_axis_order(*place) ? "order" : "kind", *place}};
    if (!place->is_object() && !place->is_null()) {
      refuse(R"({}: "{}" is one value, and has no keys: set it whole)", printable(whole), printable(parent));
    }
    parent = plain_key(take_key(path));
    place = &(*place)[parent];
  }
  return *place;
}

/// A parameter that the schedule neither has nor names is a slip, and would change nothing.
void check_parameter(const Json& document, const std::string& path) {
  const std::string prefix = "schedule.parameters.";
  if (!lower_case(path).starts_with(prefix)) return;
  const std::string name = plain_key(path.substr(prefix.size()));
  const Json parameters = value_at(document, "schedule.parameters");
  if (parameters.contains(name) || mentions(json_text(value_at(document, "schedule")), name)) return;
  refuse("{}: the schedule has no such parameter. {}", printable(path),
         suggestion(name, parameters.is_object() ? Value(parameters).keys() : std::vector<std::string>()));
}

bool sets(const std::vector<Setting>& settings, std::string_view path) {
  return std::any_of(settings.begin(), settings.end(),
                     [&](const Setting& setting) { return same_name(setting.path, path); });
}

void apply_edits(Json& document, const Edits& edits) {
  for (const std::string& text : as_settings(edits)) {
    const auto [path, value] = split_setting(text);
    place_of(document, path) = setting_value(value);
  }
}

/// Empty unless the settings change some keys of the schedule, and keep its kind.
Edits implied_by_schedule(const Json& document, const std::vector<Setting>& settings) {
  const auto is_key = [](const Setting& setting) { return lower_case(setting.path).starts_with("schedule."); };
  if (!document.contains("schedule") || std::none_of(settings.begin(), settings.end(), is_key) ||
      sets(settings, "schedule") || sets(settings, "schedule.kind")) {
    return {};
  }
  return scaling_of(Value(document["schedule"])).value_or(Scaling()).implied;
}

void reconcile_sizes(Json& document, const std::vector<Setting>& settings) {
  if (!document.contains("job") || !document["job"].is_object() || !document.contains("schedule")) return;
  const Value job(document["job"], "job");
  const auto nodes = job.find("nodes");
  if (!nodes) return;
  if (sets(settings, "job.nodes") && !sets(settings, "job.shape") && job.find("shape")) {
    double block = 1;
    for (const Value& extent : job.find("shape")->items()) block *= extent.count(1, limits::nodes);
    if (block != nodes->count(1, limits::nodes)) document["job"]["shape"] = nullptr;
  }
  const Scaling scaling = scaling_of(Value(document["schedule"])).value_or(Scaling());
  if (scaling.ranks_key.empty()) return;
  const auto per_node = job.find("ranks_per_node");
  if (std::ceil(scaling.ranks / (per_node ? per_node->count(1, limits::cores) : 1)) == nodes->count(1, limits::nodes))
    return;
  if (sets(settings, "schedule." + scaling.ranks_key)) {
    if (!sets(settings, "job.nodes")) document["job"]["nodes"] = nullptr;
  } else if (sets(settings, "job.nodes") || sets(settings, "job.ranks_per_node")) {
    apply_edits(document, scaling.to_follow_job);
  }
}

}  // namespace

Settings as_settings(const Edits& edits) {
  const Overloaded value_text{[](Edit::LeaveOut) { return std::string("null"); },
                              [](const std::string& text) { return text; },
                              [](const auto& numbers) { return json_text(numbers); }};
  Settings settings;
  for (const Edit& edit : edits) settings.push_back("schedule." + edit.path + "=" + std::visit(value_text, edit.value));
  return settings;
}

Setting split_setting(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == text.npos || trimmed(text.substr(0, equals)).empty() || trimmed(text.substr(equals + 1)).empty()) {
    refuse(R"("{}" is no setting: write PATH=VALUE, as in schedule.steps=10, with null to leave a key out)",
           printable(text));
  }
  Setting setting{std::string(trimmed(text.substr(0, equals))), std::string(trimmed(text.substr(equals + 1)))};
  boost::replace_all(setting.path, "[", ".");
  boost::replace_all(setting.path, "]", "");
  return setting;
}

Json setting_value(const std::string& text) {
  const bool is_structure = text.starts_with('[') || text.starts_with('{');
  return is_structure || Json::accept(text) ? parse_json(text, printable(text)) : Json(text);
}

Scenario with_settings(Scenario scenario, const Settings& texts) {
  std::vector<Setting> settings;
  for (const std::string& text : texts) settings.push_back(split_setting(text));
  const auto depth = [](const Setting& setting) { return std::count(setting.path.begin(), setting.path.end(), '.'); };
  std::stable_sort(settings.begin(), settings.end(),
                   [&](const Setting& one, const Setting& other) { return depth(one) < depth(other); });
  try {
    const Edits implied = implied_by_schedule(scenario.document, settings);
    for (const auto& [path, value] : settings) {
      const Json parsed = setting_value(value);
      // Leaving out a key of a section that is not there must not make that section.
      if (parsed.is_null() && !lower_case(path).starts_with("platform") &&
          std::count(path.begin(), path.end(), '.') > 1 &&
          value_at(scenario.document, path.substr(0, path.rfind('.'))).is_null()) {
        continue;
      }
      check_parameter(scenario.document, path);
      place_of(scenario.document, path) = parsed;
    }
    if (!implied.empty()) {
      const std::optional<Scaling> after = scaling_of(Value(scenario.document["schedule"]));
      if (after && after->implied.empty()) apply_edits(scenario.document, implied);
    }
    if (sets(settings, "format")) migrate(scenario.document);
    reconcile_sizes(scenario.document, settings);
  } catch (const InputError& error) {
    refuse("{}: {}", scenario.origin, error.what());
  }
  return scenario;
}

Json value_at(Json document, const std::string& path) { return place_of(document, path); }

Settings overlaid(Settings settings, const Settings& more) {
  settings.insert(settings.end(), more.begin(), more.end());
  const auto path_of = [](const std::string& text) {
    return boost::replace_all_copy(plain_key(split_setting(text).path), " ", "_");
  };
  std::set<std::string> replaced;
  Settings kept;
  for (auto text = settings.rbegin(); text != settings.rend(); ++text) {
    if (replaced.contains(path_of(*text))) continue;
    if (text - settings.rbegin() < std::ssize(more)) replaced.insert(path_of(*text));
    kept.push_back(*text);
  }
  settings.assign(kept.rbegin(), kept.rend());
  return settings;
}

}  // namespace overlapsim
