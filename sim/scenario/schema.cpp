#include "scenario/schema.hpp"

#include <algorithm>

#include "bundle/bundle.hpp"
#include "input/text_file.hpp"
#include "scenario/simulation.hpp"
#include "schedules/catalog.hpp"

namespace overlapsim {
namespace {

constexpr const char* dialect = "http://json-schema.org/draft-07/schema#";

void add_type(Json& property, const FieldHelp& row) {
  static const std::vector<std::string> texts{"text", "path", "time", "size", "bandwidth", "flop count", "speed"};
  if (row.type == "true | false") {
    property["type"] = "boolean";
  } else if (row.type.find(" | ") != std::string::npos && row.type.find(',') == std::string::npos) {
    for (const std::string_view name : split_words(row.type, " |")) {
      Json& names = property["enum"];
      if (std::find(names.begin(), names.end(), name) == names.end()) names.push_back(name);
    }
  } else if (row.type == "whole number" || row.type == "number") {
    property["type"] = {row.type == "number" ? "number" : "integer", "string"};  // "2%", or an expression.
  } else if (std::find(texts.begin(), texts.end(), row.type) != texts.end()) {
    property["type"] = "string";
  }
}

Json object_schema(const std::vector<FieldHelp>& rows) {
  Json root;
  for (const FieldHelp& row : rows) {
    Json* place = &root;
    for (const std::string_view key : split_words(row.path, ".")) {
      (*place)["additionalProperties"] = false;
      const bool is_list = key.ends_with("[]");
      place = &(*place)["properties"][std::string(key.substr(0, key.size() - (is_list ? 2 : 0)))];
      if (is_list) place = &(*place)["items"];
    }
    (*place)["description"] = fmt::format("{} ({}; default: {})", row.help, row.type, row.default_text);
    add_type(*place, row);
  }
  return root;
}

Json platform_object() {
  Json schema = object_schema(platform_help());
  schema["type"] = "object";
  schema["properties"]["extends"]["examples"] = bundled_names("platforms");
  return schema;
}

}  // namespace

Json platform_schema() {
  Json schema{{"$schema", dialect}, {"title", "overlapsim platform"}};
  schema.update(platform_object());
  return schema;
}

Json scenario_schema() {
  Json schema{{"$schema", dialect},
              {"title", "overlapsim scenario"},
              {"type", "object"},
              {"required", Json::array({"platform", "schedule"})}};
  schema.update(object_schema(scenario_help()));
  schema["properties"]["platform"]["anyOf"] = {{{"type", "string"}, {"examples", bundled_names("platforms")}},
                                               platform_object()};
  Json& schedule = schema["properties"]["schedule"];
  schedule["required"] = Json::array({"kind"});
  for (const ScheduleKind& kind : schedule_kinds()) {
    schema["definitions"][kind.name] = object_schema(schedule_help(kind));
    schedule["properties"]["kind"]["enum"].push_back(kind.name);
    schedule["allOf"].push_back({{"if", {{"properties", {{"kind", {{"const", kind.name}}}}}}},
                                 {"then", {{"$ref", "#/definitions/" + kind.name}}}});
  }
  schema["definitions"]["graph"]["properties"]["tasks"]["items"]["properties"]["tasks"] = {
      {"$ref", "#/definitions/graph/properties/tasks"}};
  return schema;
}

}  // namespace overlapsim
