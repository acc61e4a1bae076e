#include "study/saved_sweep.hpp"

#include <algorithm>
#include <set>

#include "base/limits.hpp"
#include "input/csv.hpp"
#include "input/text_file.hpp"
#include "input/value.hpp"
#include "study/mix.hpp"
#include "study/sweep_ratios.hpp"

namespace overlapsim {
namespace {

bool is_setting_column(const std::string& title) {
  static const std::set<std::string> sections{"job", "schedule", "platform", "fitted", "description", "format"};
  return sections.contains(lower_case(title.substr(0, title.find('.'))));
}

bool is_text_column(const std::string& key) {
  static const std::set<std::string> keys{"split", "scaling", "measure_next", "note", "reason"};
  return keys.contains(key);
}

/// Other columns are worked out anew, or are the user's own.
bool is_number_column(const std::string& key) {
  static const std::set<std::string> keys{"nodes", "ranks", "threads", "cores", "gpus", "steps", "relative_cost"};
  return keys.contains(key) || key.ends_with("_s") || key.ends_with("node_hours") || key.ends_with(".weight");
}

/// From the header on, which is the first line that names the node-hours.
std::vector<CsvRow> sweep_records(std::string_view text, char& separator) {
  for (const std::string_view line : split_lines(text)) {
    if (lower_case(line).find("node_hours") == std::string::npos) continue;
    separator =
        std::ranges::max(std::string_view(",;\t"), {}, [&](char each) { return std::ranges::count(line, each); });
    return parse_csv(text.substr(line.data() - text.data()), separator);
  }
  refuse("this is not a table that `sweep` wrote, as it has no column node_hours");
}

/// A path moves with those before it if their values decide its own.
std::vector<int> axes_of(const std::vector<std::string>& paths, const Json& rows) {
  const auto combinations = [&](std::size_t first, std::size_t end) {
    std::set<std::string> places;
    for (const Json& row : rows) {
      std::string place;
      for (std::size_t index = first; index < end; ++index) place += json_text(row.at(paths[index])) + "\n";
      places.insert(place);
    }
    return places.size();
  };
  std::vector<int> axes;
  for (std::size_t index = 0, first = 0; index < paths.size(); ++index) {
    const bool moves_along =
        index > 0 && combinations(index, index + 1) > 1 && combinations(first, index + 1) == combinations(first, index);
    if (!moves_along) first = index;
    axes.push_back(index == 0 ? 0 : axes.back() + (moves_along ? 0 : 1));
  }
  return axes;
}

Json saved_cell(const std::string& title, std::string text, char separator) {
  std::string number = text;
  if (separator != ',') std::ranges::replace(number, ',', '.');
  if (is_setting_column(title)) {
    const bool is_number = Json::accept(number) && Json::parse(number).is_number();
    return setting_cells({title + "=" + (is_number ? number : text)}).front();
  }
  if (is_text_column(title)) return text;
  if (!Json::accept(number)) refuse(R"({}: "{}" is no number)", printable(title), printable(text));
  return parse_json(number, title);
}

Json read_sweep_csv(std::string_view text) {
  char separator = ',';
  const std::vector<CsvRow> records = sweep_records(text, separator);
  std::vector<std::string> titles;
  std::vector<std::string> varied;
  for (const std::string& cell : records.front()) {
    const std::string title = cell_text(cell);
    titles.push_back(title.find('.') == std::string::npos ? lower_case(title) : title);
    if (is_setting_column(title)) varied.push_back(titles.back());
  }
  Json rows = Json::array();
  for (auto record = records.begin() + 1; record != records.end(); ++record) {
    Json row = Json::object();
    for (std::size_t index = 0; index < std::min(record->size(), titles.size()); ++index) {
      const std::string cell = cell_text((*record)[index]);
      const std::string& title = titles[index];
      if (!cell.empty() && (is_setting_column(title) || is_text_column(title) || is_number_column(title)))
        row[title] = saved_cell(title, cell, separator);
    }
    if (row.empty()) continue;
    for (const std::string& path : varied) {
      if (!row.contains(path))
        refuse("run {} has no value for {}: fill it in, or delete the row", rows.size() + 1, printable(path));
    }
    rows.push_back(std::move(row));
  }
  return {{"varied", varied}, {"axes", axes_of(varied, rows)}, {"rows", rows}};
}

void check_saved_row(const Json& row, bool is_mix) {
  for (const auto& cell : row.items()) {
    const Json& value = cell.value();
    if (is_setting_column(cell.key()) || (is_text_column(cell.key()) ? value.is_string() : value.is_number())) continue;
    refuse("{}: {} is no possible value", printable(cell.key()), printable(json_text(value)));
  }
  if (is_mix || row.contains("reason")) return;
  for (const char* key : {"nodes", "ranks", "cores", "time_per_step_s", "node_hours", "compute_s", "exposed_s"}) {
    if (!row.contains(key)) refuse("a row has no {}: keep the columns that `sweep` wrote", key);
  }
  if (row["nodes"] < 1 || row["ranks"] < 1 || row["cores"] < 1 || row["time_per_step_s"] < 0)
    refuse("a row has no nodes, ranks or cores, or a negative time");
}

Json with_new_ratios(const Json& saved) {
  Json sweep{{"varied", saved.at("varied")}, {"axes", saved.at("axes")}, {"rows", saved.at("rows")}};
  Json& rows = sweep["rows"];
  if (sweep["axes"].size() != sweep["varied"].size()) refuse(R"("axes" and "varied" differ in length)");
  if (std::ssize(rows) > limits::sweep_points) refuse("it is past the limit of {} rows", limits::sweep_points);
  if (std::all_of(rows.begin(), rows.end(), [](const Json& row) { return row.contains("reason"); }))
    refuse("it holds no run");
  const bool is_mix =
      std::any_of(rows.begin(), rows.end(), [](const Json& row) { return row.contains("relative_cost"); });
  for (Json& row : rows) {
    for (const char* key : {"speedup", "efficiency", "gain", "verdict", "overtakes"}) row.erase(key);
    check_saved_row(row, is_mix);
  }
  return is_mix ? with_mix_ratios(sweep) : with_ratios(sweep);
}

}  // namespace

std::optional<Json> load_saved_sweep(const std::string& name) {
  // A pipe can be read only once.
  if (std::error_code fault; !std::filesystem::is_regular_file(name, fault)) return std::nullopt;
  const bool is_csv = same_name(std::filesystem::path(name).extension().string(), ".csv");
  const std::string text = read_text_file(name);
  // The search saves parsing a large scenario twice.
  if (!is_csv && (text.find(R"("varied")") == text.npos || !parse_json(text, name).contains("varied")))
    return std::nullopt;
  try {
    // The keys of a row are users' names, which must keep their letter case.
    return with_new_ratios(is_csv ? read_sweep_csv(text) : Json::parse(text, nullptr, true, true));
  } catch (const InputError& error) {
    refuse("{}: {}", name, error.what());
  } catch (const Json::exception& error) {
    refuse("{}: a part of the saved sweep is missing or changed: {}", name, printable(error.what()));
  }
}

}  // namespace overlapsim
