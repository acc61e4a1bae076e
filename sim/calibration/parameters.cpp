#include "calibration/parameters.hpp"

#include <algorithm>
#include <cmath>

#include "scenario/platforms.hpp"
#include "scenario/simulation.hpp"
#include "schedules/catalog.hpp"

namespace overlapsim {
namespace {

std::vector<FieldHelp> all_keys(const Scenario& scenario) {
  std::vector<FieldHelp> keys = scenario_help();
  const auto add = [&](const std::string& prefix, const std::vector<FieldHelp>& rows) {
    for (const FieldHelp& row : rows) keys.emplace_back(row).path.insert(0, prefix);
  };
  add("platform.", platform_help());
  for (const auto& named : collective_op_names)
    keys.push_back({"platform.mpi.collective_latency." + named.first, FieldType::quantity(Dimension::time)});
  const Json kind = value_at(scenario.document, "schedule.kind");
  for (const ScheduleKind& known : schedule_kinds()) {
    if (kind.is_string() && same_name(known.name, kind.get<std::string>())) add("schedule.", schedule_help(known));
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
  const double grown = value * std::exp(std::clamp(distance, -50.0, 50.0));
  result.value = grown / (1 + (grown - value) / most);
  return result;
}

Parameter free_parameter(const Scenario& scenario, const std::string& text) {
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
  } else if (start.is_null()) {
    std::vector<std::string> paths;
    for (const FieldHelp& row : keys) paths.push_back(row.path);
    refuse(R"(--free: the scenario has no value at "{}". {})", printable(setting.path),
           suggestion(setting.path, paths));
  }
  if (!start.is_null()) read_start(parameter, start);
  if (parameter.value == 0)
    parameter.value =
        (parameter.dimension ? FieldType::quantity(*parameter.dimension) : FieldType::number(0, 1)).typical();
  if (parameter.value == 0 && parameter.dimension) {
    refuse(R"(--free {0}: it has no value to start from: give one, as in "{0}={1}")", parameter.path,
           example_quantity(*parameter.dimension));
  }
  parameter.value = std::min(parameter.value, 0.99 * parameter.most);
  return parameter;
}

}  // namespace overlapsim
