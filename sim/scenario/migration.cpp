#include "scenario/migration.hpp"

#include <algorithm>
#include <array>

#include <nlohmann/json.hpp>

#include "base/names.hpp"

namespace overlapsim {
namespace {

const Json& found_at(const Json& document, const char* place) {
  static const Json nothing;
  const Json::json_pointer pointer(place);
  return document.contains(pointer) ? document[pointer] : nothing;
}

/// Format 1 had no mark, but its `emit` named each task by its stage and its number, and stated the job's shape.
bool is_emitted_in_format_1(const Json& document) {
  const Json& stage = found_at(document, "/schedule/tasks/0/stage");
  const Json& id = found_at(document, "/schedule/tasks/0/id");
  if (document.contains("format") || !stage.is_string() || !id.is_string()) return false;
  const std::string name = id;
  const std::size_t last = name.find_last_not_of("0123456789");
  return last + 1 < name.size() && name.substr(0, last + 1) == stage.get<std::string>() + "_" &&
         found_at(document, "/job/shape").is_array() && found_at(document, "/schedule/efficiency").is_number();
}

constexpr std::array order_places{"/job/mapping", "/job/mapping/order", "/job/mapping/tile_order"};

/// The letters of an order in A, B, C, ..., which format 1 listed from the fastest; empty for anything else.
std::string lettered_order(const Json& order) {
  const std::string letters = order.is_string() ? order.get<std::string>() : "";
  return lower_case(letters).find_first_not_of("abcdefght") == letters.npos ? letters : "";
}

}  // namespace

void migrate(Json& document) {
  const bool is_old = found_at(document, "/format") == 1 || is_emitted_in_format_1(document);
  if (!is_old || document.contains("time_s")) return;
  for (const char* place : order_places) {
    const std::string letters = lettered_order(found_at(document, place));
    if (!letters.empty()) document[Json::json_pointer(place)] = std::string(letters.rbegin(), letters.rend());
  }
  document["format"] = scenario_format;
}

std::optional<std::string> migration_note(const Json& document) {
  const auto begins_with_core = [&](const char* place) {
    return lower_case(lettered_order(found_at(document, place))).starts_with('t');
  };
  if (document.contains("format") || std::none_of(order_places.begin(), order_places.end(), begins_with_core))
    return std::nullopt;
  return R"(The mapping's order is read from the slowest, as on Blue Gene/Q, so consecutive ranks lie on different nodes. )"
         R"(For a file written for release 0.1.0, add "format": 1. Otherwise "format": 2 ends this note.)";
}

}  // namespace overlapsim
