#include "calibration/parameters.hpp"

#include <algorithm>
#include <cmath>

#include "scenario/platforms.hpp"
#include "scenario/simulation.hpp"
#include "schedules/catalog.hpp"

namespace overlapsim {
namespace {

/// No machine's rate is so many times what its platform says.
constexpr double farthest_from_a_rate = 30;

/// Of a time or a count of flops among a graph's parameters.
constexpr double doubt_of_a_cost = 3;

bool is_plain_quantity(const Json& value, Dimension dimension) try {
  return value.is_string() && parse_quantity(value.get<std::string>(), dimension) > 0;
} catch (const InputError&) {
  return false;
}

std::vector<FieldHelp> all_keys(const Scenario& scenario) {
  std::vector<FieldHelp> keys = scenario_help();
  const auto add = [&](const std::string& prefix, const std::vector<FieldHelp>& rows) {
    for (const FieldHelp& row : rows) keys.emplace_back(row).path.insert(0, prefix);
  };
  add("platform.", platform_help());
  for (const auto& named : collective_op_names)
    keys.push_back({"platform.mpi.collective_latency." + named.first, FieldType::quantity(Dimension::time)});
  const auto name_at = [&](const char* path) {
    const Json value = value_at(scenario.document, path);
    return value.is_string() ? value.get<std::string>() : "";
  };
  const std::string kind = name_at("schedule.kind");
  for (const ScheduleKind& known : schedule_kinds()) {
    if (same_name(known.name, kind))
      add("schedule.", schedule_help(known, same_name(name_at("schedule.device"), "gpu")));
  }
  return keys;
}

Json written_value(const Scenario& scenario, const std::string& path) {
  Json document = scenario.document;
  if (document.contains("platform")) document["platform"] = resolve_platform(document["platform"]);
  const Json for_all = value_at(document, "platform.mpi.collective_latency");
  return for_all.is_string() && lower_case(path).starts_with("platform.mpi.collective_latency")
             ? for_all
             : value_at(document, path);
}

void read_start(Parameter& parameter, const Json& start) {
  const Value value(start, parameter.path);
  if (start.is_structured()) value.fail("this holds several values: free one of them, as in {}.0", parameter.path);
  const std::string text = start.is_string() ? value.text() : json_text(start);
  const std::size_t unit = text.find_first_not_of("0123456789.+- ", text.find_last_of("0123456789") + 1);
  if (text.find_first_of("*^(") != text.npos || text.find_first_of("0123456789") == text.npos) {
    value.fail("this is an expression or a name: free a parameter that it uses");
  }
  if (unit != text.npos && text[unit] != '%' && !parameter.dimension)
    parameter.dimension = dimension_of(text.substr(unit));
  parameter.value = parameter.dimension ? value.quantity(*parameter.dimension) : value.number(0, parameter.most);
}

}  // namespace

std::string Parameter::value_text(int digits) const {
  return dimension ? quantity_text(value, *dimension, digits) : fmt::format("{:.{}g}", value, digits);
}

Parameter Parameter::moved(double distance) const {
  Parameter result = *this;
  const double above = value - least;
  const double grown = above * std::exp(std::clamp(distance, -50.0, 50.0));
  result.value = least + grown / (1 + (grown - above) / (most - least));
  return result;
}

Parameter free_parameter(const Scenario& scenario, const std::string& text) {
  if (const std::size_t dots = text.find(".."); dots != text.npos && text.find('=') < dots) {
    const Setting low = split_setting(text.substr(0, dots));
    Parameter parameter = free_parameter(scenario, low.path + "=" + text.substr(dots + 2));
    auto read_bound = [parameter](const std::string& written) mutable {
      read_start(parameter, setting_value(written));
      return parameter.value;
    };
    parameter.least = read_bound(low.value);
    parameter.most = read_bound(text.substr(dots + 2));
    if (parameter.least >= parameter.most)
      refuse("--free {}: give a lower bound, and then a higher one", printable(text));
    parameter.value = parameter.least > 0 ? std::sqrt(parameter.least * parameter.most) : parameter.most / 2;
    return parameter;
  }
  const bool has_start = text.find('=') != text.npos;
  const Setting setting = split_setting(has_start ? text : text + "=null");
  Parameter parameter{setting.path};
  const Json start = has_start ? setting_value(setting.value) : written_value(scenario, setting.path);
  const std::vector<FieldHelp> keys = all_keys(scenario);
  const auto key =
      std::find_if(keys.begin(), keys.end(), [&](const FieldHelp& row) { return same_name(row.path, setting.path); });
  if (key != keys.end()) {
    parameter.dimension = key->type.dimension;
    parameter.most = key->type.most;
    parameter.value = key->prior;
    if (!key->type.is_real()) {
      refuse("--free {}: only a quantity or a real number can be fitted, and this is: {}. Sweep it instead", key->path,
             key->type.wording);
    }
  } else if (const auto list = std::ranges::find_if(keys,
                                                    [&](const FieldHelp& row) {
                                                      return row.type.wording.ends_with("whole numbers") &&
                                                             lower_case(setting.path).starts_with(row.path + ".");
                                                    });
             list != keys.end()) {
    refuse("--free {}: {} holds whole numbers, which cannot be fitted. Sweep it instead", printable(setting.path),
           list->path);
  } else if (start.is_null()) {
    std::vector<std::string> paths;
    for (const FieldHelp& row : keys) paths.push_back(row.path);
    refuse(R"(--free: the scenario has no value at "{}". {})", printable(setting.path),
           suggestion(setting.path, paths));
  }
  if (!start.is_null()) read_start(parameter, start);
  if (parameter.value == 0 && key != keys.end()) parameter.value = key->prior;
  if (parameter.value == 0)
    parameter.value =
        (parameter.dimension ? FieldType::quantity(*parameter.dimension) : FieldType::number(0, 1)).typical();
  if (parameter.value == 0 && parameter.dimension) {
    refuse(R"(--free {0}: it has no value to start from: give one, as in "{0}={1}")", parameter.path,
           example_quantity(*parameter.dimension));
  }
  parameter.value = std::min(parameter.value, 0.99 * parameter.most);
  if (parameter.dimension == Dimension::bandwidth && lower_case(parameter.path).starts_with("platform."))
    parameter.most = farthest_from_a_rate * parameter.value;
  return parameter;
}

std::vector<Parameter> uncertain_parameters(const Scenario& scenario) {
  const Json platform = resolve_platform(scenario.document["platform"]);
  const std::set<std::string> estimated = estimated_keys(platform);
  const Json sources = platform.value("sources", Json::object());
  std::vector<Parameter> parameters;
  for (const FieldHelp& key : all_keys(scenario)) {
    if (key.doubt == 0) continue;
    const bool is_of_platform = key.path.starts_with("platform.");
    const Json written = written_value(scenario, key.path);
    const bool has_default = !is_of_platform && key.type.kind == FieldType::Kind::number;
    if (written.is_null() ? !has_default : written.is_structured() || written == 0) continue;
    const std::string own_path = key.path.substr(key.path.find('.') + 1);
    const std::string source = is_of_platform ? sources.value(own_path, "") : "";
    if (source.starts_with("Calibrated")) continue;
    parameters.push_back(free_parameter(scenario, key.path));
    parameters.back().doubt = source.empty() || estimated.contains(own_path) ? key.doubt : std::sqrt(key.doubt);
  }
  const Json named = value_at(scenario.document, "schedule.parameters");
  for (const auto& entry : named.items()) {
    const std::string path = "schedule.parameters." + entry.key();
    for (const Dimension dimension : {Dimension::time, Dimension::flops}) {
      if (!is_plain_quantity(entry.value(), dimension)) continue;
      parameters.push_back(free_parameter(scenario, path));
      parameters.back().doubt = doubt_of_a_cost;
    }
  }
  return parameters;
}

}  // namespace overlapsim
