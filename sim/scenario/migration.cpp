#include "scenario/migration.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "base/names.hpp"

namespace overlapsim {
namespace {

Json found_at(const Json& document, const char* place) {
  const Json::json_pointer pointer(place);
  return document.contains(pointer) ? document[pointer] : Json();
}

/// Format 1 had no mark, but its `emit` named each task by its stage and its number, and stated the job's shape.
bool is_emitted_in_format_1(const Json& document) {
  const Json stage = found_at(document, "/schedule/tasks/0/stage");
  return !document.contains("format") && stage.is_string() &&
         found_at(document, "/schedule/tasks/0/id") == stage.get<std::string>() + "_0" &&
         found_at(document, "/job/shape").is_array() && found_at(document, "/schedule/efficiency").is_number();
}

/// Format 1 listed the letters A, B, C, ... from the fastest.
void reverse_order(Json& order) {
  if (!order.is_string()) return;
  auto& letters = order.get_ref<std::string&>();
  const std::string plain = lower_case(letters);
  if (plain.find_first_not_of("abcdefght") == plain.npos) std::reverse(letters.begin(), letters.end());
}

}  // namespace

void migrate(Json& document) {
  const bool is_old = found_at(document, "/format") == 1 || is_emitted_in_format_1(document);
  if (!is_old || document.contains("time_s")) return;
  for (const char* place : {"/job/mapping", "/job/mapping/order", "/job/mapping/tile_order"}) {
    if (document.contains(Json::json_pointer(place))) reverse_order(document[Json::json_pointer(place)]);
  }
  document["format"] = scenario_format;
}

}  // namespace overlapsim
