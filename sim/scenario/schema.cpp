#include "scenario/schema.hpp"

#include <algorithm>

#include "bundle/bundle.hpp"
#include "input/text_file.hpp"
#include "scenario/simulation.hpp"
#include "schedules/catalog.hpp"

namespace overlapsim {
namespace {

constexpr const char* dialect = "http://json-schema.org/draft-07/schema#";

void add_type(Json& property, const FieldType& type) {
  using enum FieldType::Kind;
  if (type.may_be_several) return;
  if (type.kind == flag) property["type"] = "boolean";
  if (type.kind == text || type.kind == quantity) property["type"] = "string";
  // A number may be text too: "2%", or an expression.
  if (type.kind == whole_number || type.kind == number)
    property["type"] = {type.kind == number ? "number" : "integer", "string"};
  for (const std::string& name : type.choices) {
    Json& names = property["enum"];
    if (std::find(names.begin(), names.end(), name) == names.end()) names.push_back(name);
  }
}

/// `home` is where the schema will stand in its document, for keys that refer to others.
Json object_schema(const std::vector<FieldHelp>& rows, const std::string& home = "#") {
  Json root;
  for (const FieldHelp& row : rows) {
    Json::json_pointer place;
    Json::json_pointer list;
    for (const std::string_view key : split_words(row.path, ".")) {
      root[place]["additionalProperties"] = false;
      const bool is_list = key.ends_with("[]");
      place = place / "properties" / std::string(key.substr(0, key.size() - (is_list ? 2 : 0)));
      if (is_list) list = std::exchange(place, place / "items");
    }
    if (row.type.kind == FieldType::Kind::enclosing_list) {
      root[place] = {{"$ref", home + list.to_string()}};
      continue;
    }
    const std::string otherwise = row.is_required ? "required" : (row.default_text.empty() ? "none" : row.default_text);
    root[place]["description"] = fmt::format("{} ({}; default: {})", row.help, row.type.wording, otherwise);
    add_type(root[place], row.type);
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
    schema["definitions"][kind.name] = object_schema(schedule_help(kind), "#/definitions/" + kind.name);
    schedule["properties"]["kind"]["enum"].push_back(kind.name);
    schedule["allOf"].push_back({{"if", {{"properties", {{"kind", {{"const", kind.name}}}}}}},
                                 {"then", {{"$ref", "#/definitions/" + kind.name}}}});
  }
  return schema;
}

}  // namespace overlapsim
