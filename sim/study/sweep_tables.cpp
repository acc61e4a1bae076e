#include <algorithm>
#include <set>

#include "study/sweep.hpp"

namespace overlapsim {
namespace {

std::string plain_text(const Json& value) { return value.is_string() ? value.get<std::string>() : json_text(value); }

bool has_column(const Json& rows, const std::string& key) {
  return std::any_of(rows.begin(), rows.end(), [&](const Json& row) { return row.contains(key); });
}

struct ShortColumn {
  const char* key;
  const char* title;
  std::string (*text)(double);
};

std::string ratio_text(double ratio) { return fmt::format("{:.2f}", ratio); }
std::string hours_text(double hours) { return fmt::format("{:.3g}", hours); }

}  // namespace

Table full_table(const Json& sweep) {
  std::vector<std::string> columns = sweep["varied"];
  std::set<std::string> seen(columns.begin(), columns.end());
  seen.insert({"note", "reason"});
  for (const bool takes_stages : {false, true}) {
    for (const Json& row : sweep["rows"]) {
      for (const auto& cell : row.items()) {
        if (cell.key().starts_with("stage.") == takes_stages && seen.insert(cell.key()).second)
          columns.push_back(cell.key());
      }
    }
  }
  columns.insert(columns.end(), {"note", "reason"});
  Table table{columns};
  for (const Json& row : sweep["rows"]) {
    auto& cells = table.emplace_back();
    for (const std::string& column : columns) cells.push_back(row.contains(column) ? plain_text(row[column]) : "");
  }
  return table;
}

Table short_table(const Json& sweep) {
  const Json& rows = sweep["rows"];
  std::vector<ShortColumn> columns{{"cores", "cores", count_text},
                                   {"time_per_step_s", "per step", time_text},
                                   {"low_s", "low", time_text},
                                   {"high_s", "high", time_text},
                                   {"spread_s", "spread", time_text},
                                   {"speedup", "speed-up", ratio_text},
                                   {"efficiency", "efficiency", percent_text},
                                   {"gain", "gain", ratio_text},
                                   {"compute_s", "compute", time_text},
                                   {"exposed_s", "exposed", time_text},
                                   {"imbalance_s", "of it imbalance", time_text},
                                   {"hidden_s", "hidden", time_text},
                                   {"steps", "steps", count_text},
                                   {"node_hours", "node-hours", hours_text}};
  std::set<int> steps;
  bool has_imbalance = false;
  for (const Json& row : rows) {
    if (row.contains("steps")) steps.insert(row["steps"].get<int>());
    has_imbalance = has_imbalance || row.value("imbalance_s", 0.0) > 0;
  }
  const bool varies_steps =
      std::find(sweep["varied"].begin(), sweep["varied"].end(), "schedule.steps") != sweep["varied"].end();
  std::erase_if(columns, [&](const ShortColumn& column) {
    const std::string_view key = column.key;
    return !has_column(rows, column.key) || (key == "imbalance_s" && !has_imbalance) ||
           (key == "steps" && (steps.size() < 2 || varies_steps));
  });
  const bool has_remarks = has_column(rows, "reason") || has_column(rows, "note");
  Table table(1);
  for (const std::string path : sweep["varied"]) table[0].push_back(printable(path.substr(path.rfind('.') + 1)));
  for (const ShortColumn& column : columns) table[0].emplace_back(column.title);
  if (has_remarks) table[0].emplace_back("remark");
  for (const Json& row : rows) {
    auto& cells = table.emplace_back();
    for (const std::string path : sweep["varied"]) cells.push_back(printable(plain_text(row[path])));
    for (const ShortColumn& column : columns)
      cells.push_back(row.contains(column.key) ? column.text(row[column.key]) : "");
    if (has_remarks) cells.push_back(printable(row.value("reason", row.value("note", ""))));
  }
  return table;
}

}  // namespace overlapsim
