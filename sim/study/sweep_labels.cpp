#include "study/sweep_labels.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "base/names.hpp"
#include "input/text_file.hpp"
#include "report/table.hpp"

namespace overlapsim {
namespace {

/// The path's last `parts` keys. A task's id and a place in a list say nothing alone, so they come on top.
std::string path_title(const std::string& path, std::size_t parts) {
  const std::vector<std::string_view> keys = split_words(path, ".");
  const bool is_place = keys.size() > 1 && keys.back().find_first_not_of("0123456789") == std::string_view::npos;
  parts += (is_place ? 1 : 0) + (lower_case(path).starts_with("schedule.tasks.") ? 1 : 0);
  std::string title = joined({keys.end() - static_cast<long>(std::min(parts, keys.size())), keys.end()}, " ");
  std::ranges::replace(title, '_', ' ');
  return title;
}

std::string value_words(const Json& value) {
  if (value.is_string()) return value;
  if (!value.is_structured()) return json_text(value);
  std::vector<std::string> items;
  for (const auto& item : value.items())
    items.push_back((value.is_object() ? item.key() + " " : "") + value_words(item.value()));
  if (items.empty()) return "nothing";
  return joined(items, value.is_object() ? ", " : (value.front().is_number() ? "x" : " and "));
}

std::string setting_label(const std::string& title, const Json& cell) {
  const std::string text = value_words(cell);
  if (same_name(text, "true") || same_name(text, "false"))
    return (same_name(text, "true") ? "with " : "without ") + title;
  if (text == "null") return "default " + title;
  if (cell.is_number_integer() && (title == "nodes" || title == "threads" || title == "ranks per node")) {
    std::string things = title;
    if (cell == 1) things.erase(std::min(things.find(' '), things.size()) - 1, 1);
    return count_text(cell) + " " + things;
  }
  const bool is_structure = (text.starts_with('[') || text.starts_with('{')) && Json::accept(text);
  const bool is_preposition = title.ends_with(" after") || title.ends_with(" every") || title.ends_with(" on");
  return title + (is_preposition ? " " : ": ") + (is_structure ? value_words(parse_json(text, title)) : text);
}

}  // namespace

void add_labels(Json& sweep) {
  const std::vector<std::string> paths = sweep["varied"];
  std::vector<std::string> titles;
  for (const std::string& path : paths) {
    const auto is_namesake = [&](const std::string& other) { return path_title(other, 1) == path_title(path, 1); };
    titles.push_back(path_title(path, std::ranges::count_if(paths, is_namesake) > 1 ? 2 : 1));
  }
  Json labels = Json::array();
  for (const Json& row : sweep["rows"]) {
    Json& words = labels.emplace_back(Json::array());
    for (std::size_t index = 0; index < paths.size(); ++index)
      words.push_back(setting_label(titles[index], row.at(paths[index])));
  }
  sweep["titles"] = titles;
  sweep["labels"] = std::move(labels);
}

std::string values_on_axis(const Json& sweep, const Json& row, int axis) {
  std::vector<std::string> words;
  for (std::size_t index = 0; index < sweep["varied"].size(); ++index) {
    if (sweep["axes"][index] == axis) words.push_back(value_words(row.at(sweep["varied"][index].get<std::string>())));
  }
  return joined(words);
}

}  // namespace overlapsim
