#include "calibration/measurements.hpp"

#include <algorithm>
#include <optional>

#include <boost/algorithm/string/replace.hpp>

#include "input/csv.hpp"
#include "input/text_file.hpp"
#include "input/value.hpp"
#include "scenario/settings.hpp"

namespace overlapsim {
namespace {

struct Column {
  enum class Kind { unknown, ignored, reason, setting, count, time };
  Kind kind = Kind::unknown;
  std::string name;
  std::string unit{};
};

bool is_among(std::string_view name, std::initializer_list<const char*> names) {
  return std::any_of(names.begin(), names.end(), [&](const char* other) { return same_name(name, other); });
}

/// Without the spaces around it, and the apostrophe that keeps it from being a formula.
std::string cell_text(const std::string& cell) {
  const std::string_view text = trimmed(cell);
  return std::string(text.substr(text.starts_with('\'') ? 1 : 0));
}

/// "time (ms)", "time [ms]" and "time_ms" all give the unit.
std::string take_unit(std::string& name) {
  const bool has_brackets = name.ends_with(')') || name.ends_with(']');
  const std::size_t start = name.find_last_of(has_brackets ? "([" : "_ /");
  if (start == name.npos) return "";
  std::string unit = name.substr(start + 1, name.size() - start - (has_brackets ? 2 : 1));
  try {
    if (dimension_of(unit) != Dimension::time) return "";
  } catch (const InputError&) {
    return "";
  }
  name = trimmed(name.substr(0, start));
  return unit;
}

Column read_column(const std::string& title) {
  using enum Column::Kind;
  const std::string key = lower_case(title);
  if (key.starts_with("job.") || key.starts_with("schedule.") || key.starts_with("platform.") || key == "platform")
    return {setting, title};
  if (is_among(key, {"nodes", "threads", "ranks_per_node"}))
    return {setting, "job." + boost::replace_all_copy(key, " ", "_")};
  if (is_among(key, {"ranks", "cores", "steps"})) return {count, key};
  if (key == "split") return {setting, "split"};
  if (key == "reason") return {reason, key};
  if (is_among(key, {"spread_s",
                     "node_hours",
                     "compute_s",
                     "exposed_s",
                     "imbalance_s",
                     "rank_work_s",
                     "communication_thread_s",
                     "idle_s",
                     "hidden_s",
                     "flops_per_s",
                     "rank_bytes_per_s",
                     "scaling",
                     "speedup",
                     "efficiency",
                     "gain",
                     "note",
                     "notes",
                     "comment",
                     "comments",
                     "remark",
                     "remarks"})) {
    return {ignored, key};
  }
  std::string name = title;
  const std::string unit = take_unit(name);
  for (const char* whole : {"time", "time_per_step", "total_time"}) {
    if (same_name(name, whole)) return {time, whole, unit};
  }
  if (is_among(name, {"communication", "comm"})) return {time, "communication", unit};
  if (lower_case(name).starts_with("stage.")) return {time, "stage." + name.substr(6), unit};
  return unit.empty() ? Column{unknown, title} : Column{time, "stage." + name, unit};
}

std::vector<Column> read_header(const CsvRow& row) {
  std::vector<Column> columns;
  for (const std::string& cell : row) columns.push_back(read_column(cell_text(cell)));
  return columns;
}

/// A title may end in a unit, but no title is also a setting, nor is it plainly "time".
bool is_header(const CsvRow& row) {
  const std::vector<Column> columns = read_header(row);
  const auto is_plain = [](const Column& column) {
    return column.kind == Column::Kind::setting ||
           (column.kind == Column::Kind::time && !column.name.starts_with("stage."));
  };
  const bool names_stage = std::any_of(row.begin(), row.end(),
                                       [](const std::string& cell) { return lower_case(cell).starts_with("stage."); });
  return !row.empty() && !cell_text(row[0]).starts_with('#') &&
         (names_stage || std::any_of(columns.begin(), columns.end(), is_plain));
}

class MeasurementReader {
 public:
  /// The separator is the one that cuts a header into the most columns.
  explicit MeasurementReader(std::string_view text) {
    for (const std::string_view line : split_lines(text)) {
      std::size_t most = 0;
      for (const char candidate : {',', ';', '\t'}) {
        std::string bare(line);
        std::erase(bare, '"');
        const CsvRow cells = parse_csv(bare, candidate).front();
        if (cells.size() <= most || !is_header(cells)) continue;
        most = cells.size();
        separator_ = candidate;
      }
      ++first_row_;
      if (most == 0) continue;
      rows_ = parse_csv(text.substr(line.data() - text.data()), separator_);
      columns_ = read_header(rows_.front());
      return;
    }
    refuse("no header names a setting and a time: begin with a row such as job.nodes,time_per_step_s");
  }

  std::vector<MeasuredRun> read() {
    check_header();
    std::vector<MeasuredRun> runs;
    for (std::size_t index = 1; index < rows_.size(); ++index) {
      try {
        if (auto run = read_row(rows_[index])) runs.emplace_back(*run).row = first_row_ + static_cast<int>(index);
      } catch (const InputError& error) {
        refuse("row {}: {}", first_row_ + index, error.what());
      }
    }
    if (runs.empty()) refuse("no row has a measured time: add a column such as time_per_step_s, and fill it in");
    return runs;
  }

 private:
  /// In a sweep's table, nodes, threads and split only tell what came of the settings.
  void check_header() {
    const bool is_from_sweep =
        std::any_of(columns_.begin(), columns_.end(), [](const Column& column) { return column.name == "node_hours"; });
    for (std::size_t index = 0; index < columns_.size(); ++index) {
      Column& column = columns_[index];
      const std::string title = lower_case(cell_text(rows_.front()[index]));
      if (is_from_sweep && is_among(title, {"nodes", "threads"})) column = {Column::Kind::count, title};
      if (is_from_sweep && title == "split") column.kind = Column::Kind::ignored;
      if (column.name == "split" && column.kind == Column::Kind::setting) column.name = "schedule.split";
      if (column.kind == Column::Kind::unknown && !column.name.empty()) {
        refuse(R"(the column "{}" is not understood: name a setting by its path (job.nodes), a time with its unit )"
               "(time_per_step_s, communication_s, stage.NAME_s), or call it note",
               printable(column.name));
      }
      const auto is_alike = [&](const Column& other) { return same_name(other.name, column.name); };
      if (!column.name.empty() && column.kind != Column::Kind::ignored &&
          std::any_of(columns_.begin(), columns_.begin() + index, is_alike)) {
        refuse(R"(the column "{}" is there twice: keep one)", printable(column.name));
      }
    }
  }

  /// Digits around one comma are a decimal, unless the comma could mark thousands.
  std::string with_decimal_point(std::string text, bool is_time) const {
    const std::size_t comma = text.find(',');
    const char* digits = "0123456789";
    if (comma == text.npos || comma == 0 || text.find_first_not_of(digits) != comma) return text;
    const std::size_t decimals = std::min(text.find_first_not_of(digits, comma + 1), text.size()) - comma - 1;
    if (decimals == 3 && text.front() != '0' && comma <= 3 && !(is_time && separator_ == ';')) {
      refuse(R"(the comma in "{}" could mark decimals or thousands: use a decimal point, and no thousands separator)",
             printable(text));
    }
    text[comma] = '.';
    return text;
  }

  double read_time(const std::string& cell, const Column& column) const {
    std::string text = with_decimal_point(cell, true);
    const bool is_bare = text.find_first_not_of("0123456789.eE+-") == text.npos;
    if (is_bare && column.unit.empty())
      refuse("{} needs a unit: call the column {}_s or {}_ms", text, column.name, column.name);
    if (is_bare) text += " " + column.unit;
    return parse_quantity(text, Dimension::time);
  }

  std::optional<MeasuredRun> read_row(const CsvRow& row) const {
    std::vector<std::string> cells;
    for (const std::string& cell : row) cells.push_back(cell_text(cell));
    if (std::all_of(cells.begin(), cells.end(), std::mem_fn(&std::string::empty)) || cells[0].starts_with('#') ||
        row == rows_.front()) {
      return std::nullopt;
    }
    cells.resize(std::max(cells.size(), columns_.size()));
    MeasuredRun run;
    for (std::size_t index = 0; index < cells.size(); ++index) {
      using enum Column::Kind;
      const std::string& cell = cells[index];
      const Column column = index < columns_.size() ? columns_[index] : Column();
      if (column.kind == setting && cell.empty())
        refuse("{} is empty: fill it in on every row", printable(column.name));
      if (cell.empty()) continue;
      if (column.kind == reason) return std::nullopt;
      if (column.kind == unknown)
        refuse(R"("{}" stands under no title: look for a separator inside a cell)", printable(cell));
      if (column.kind == setting) run.settings.push_back(column.name + "=" + with_decimal_point(cell, false));
      if (column.kind == count) run.counts[column.name] = Value(Json(cell), column.name).count(1, 2'000'000'000);
      if (column.kind != time) continue;
      // A stage that took no time tells nothing in relative terms.
      const double seconds = read_time(cell, column);
      if (seconds > 0) run.times.emplace_back(column.name, seconds);
      if (seconds == 0 && column.name.find("time") != std::string::npos && !column.name.starts_with("stage."))
        refuse("the time is 0: leave the cell empty if it was not measured");
    }
    return run.times.empty() ? std::nullopt : std::optional(run);
  }

  char separator_ = ',';
  int first_row_ = 0;
  std::vector<CsvRow> rows_;
  std::vector<Column> columns_;
};

}  // namespace

std::vector<MeasuredRun> parse_measurements(std::string_view text, const std::string& origin) try {
  return MeasurementReader(text).read();
} catch (const InputError& error) {
  refuse("{}: {}", origin, error.what());
}

}  // namespace overlapsim
