#include "calibration/measurements.hpp"

#include <algorithm>
#include <optional>
#include <set>

#include "calibration/columns.hpp"
#include "input/text_file.hpp"
#include "input/value.hpp"
#include "scenario/settings.hpp"

namespace overlapsim {
namespace {

constexpr char spaces = ' ';

bool is_not_measured(const std::string& cell) {
  return cell.empty() || same_name(cell, "nan") || same_name(cell, "n/a") || same_name(cell, "#n/a");
}

/// A unit in brackets stays with the word before it.
CsvRow split_at_spaces(std::string_view line) {
  CsvRow cells;
  for (const std::string_view word : split_words(line, " \t")) {
    const bool is_unit = !cells.empty() && (word.starts_with('(') || word.starts_with('[')) && word.size() > 1 &&
                         std::isdigit(static_cast<unsigned char>(word[1])) == 0;
    (is_unit ? cells.back() : cells.emplace_back()) += word;
  }
  return cells;
}

CsvRow split_line(std::string_view line, char separator) {
  if (separator == spaces) return split_at_spaces(line);
  std::string bare(line);
  std::erase(bare, '"');
  return parse_csv(bare, separator).front();
}

class MeasurementReader {
 public:
  MeasurementReader(std::string_view text, const ColumnChoices& choices, std::vector<std::string>& notes)
      : choices_(choices), notes_(notes) {
    const std::vector<std::string_view> lines = split_lines(text);
    const auto is_filled = [](std::string_view line) { return !trimmed(line).empty(); };
    for (auto line = lines.begin(); line != lines.end(); ++line) {
      ++first_row_;
      if (!is_filled(*line)) continue;
      const auto next = std::find_if(line + 1, lines.end(), is_filled);
      std::string_view header = trimmed(*line).starts_with('#') ? trimmed(*line).substr(1) : *line;
      if (!finds_separator(header, header != *line, next == lines.end() ? "" : trimmed(*next))) continue;
      const std::string_view table = text.substr(header.data() - text.data());
      if (separator_ != spaces) rows_ = parse_csv(table, separator_);
      for (const std::string_view row : separator_ == spaces ? split_lines(table) : std::vector<std::string_view>())
        rows_.push_back(split_at_spaces(row));
      return;
    }
    refuse("no header names a setting and a time: begin with a row such as job.nodes,time_per_step_s");
  }

  std::vector<MeasuredRun> read() {
    read_header();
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
  /// With each title that the user has explained replaced by its meaning.
  CsvRow explained(CsvRow titles) const {
    for (std::string& title : titles) {
      const auto choice =
          std::ranges::find_if(choices_, [&](const auto& each) { return same_name(each.first, cell_text(title)); });
      if (choice != choices_.end()) title = choice->second;
    }
    return titles;
  }

  /// The separator is the one that cuts a header into the most columns. A comment or a sentence is a header only if a
  /// row of as many cells follows it, beginning with a number.
  bool finds_separator(std::string_view line, bool is_comment, std::string_view next) {
    std::size_t most = 0;
    for (const char candidate : {',', ';', '\t', spaces}) {
      const CsvRow cells = split_line(line, candidate);
      if (cells.size() <= most || !is_header(explained(cells)) || (candidate == spaces && most > 1)) continue;
      if ((is_comment || candidate == spaces) &&
          (next.find_first_of("0123456789") != 0 || split_line(next, candidate).size() != cells.size()))
        continue;
      most = cells.size();
      separator_ = candidate;
    }
    return most > 0;
  }

  bool is_constant(std::size_t index) const {
    std::set<std::string> values;
    for (auto row = rows_.begin() + 1; row != rows_.end(); ++row) {
      if (!is_passed_over(*row) && index < row->size()) values.insert(cell_text((*row)[index]));
    }
    return values.size() <= 1;
  }

  bool is_passed_over(const CsvRow& row) const {
    return std::ranges::all_of(row, [](const std::string& cell) { return cell_text(cell).empty(); }) ||
           cell_text(row[0]).starts_with('#') || row == rows_.front();
  }

  /// In a sweep's table, nodes, threads and split only tell what came of the settings.
  void read_header() {
    using enum Column::Kind;
    for (const auto& choice : choices_) {
      if (std::ranges::none_of(rows_.front(),
                               [&](const std::string& title) { return same_name(choice.first, cell_text(title)); }))
        refuse(R"(it has no column "{}")", printable(choice.first));
    }
    const CsvRow titles = explained(rows_.front());
    const bool is_from_sweep = std::ranges::count(titles, "node_hours") > 0;
    std::vector<std::string> passed_over;
    for (const std::string& cell : titles) {
      const std::string title = cell_text(cell);
      Column column = read_column(title);
      if (is_from_sweep && (title == "nodes" || title == "threads" || title == "steps")) column = {count, title};
      if (is_from_sweep && (title == "split" || title == "gpus" || column.kind == derived)) column.kind = ignored;
      const std::string own_unit = read_column(cell_text(rows_.front()[columns_.size()])).unit;
      if (column.kind == time && !own_unit.empty()) column.unit = own_unit;
      const bool is_index = title.empty() && columns_.empty();
      if (is_index || column.kind == derived ||
          (column.kind == unknown && !title.empty() && is_constant(columns_.size()))) {
        passed_over.push_back(is_index ? "the untitled index" : printable(title));
        column.kind = ignored;
      }
      if (column.kind == unknown && !title.empty()) {
        refuse(R"(the column "{0}" varies, and may be what sets the time: say what it is, as in )"
               R"(--column "{0}=schedule.grid" or "{0}=time_per_step_s", or give --skip "{0}")",
               printable(title));
      }
      const auto is_alike = [&](const Column& other) { return same_name(other.name, column.name); };
      if (!title.empty() && column.kind != ignored && std::ranges::any_of(columns_, is_alike))
        refuse(R"(the column "{}" is there twice: keep one)", printable(column.name));
      columns_.push_back(column);
    }
    if (!passed_over.empty())
      notes_.push_back("These columns set nothing, and are passed over: " + joined(passed_over) + ".");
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
    if (is_passed_over(row)) return std::nullopt;
    cells.resize(std::max(cells.size(), columns_.size()));
    MeasuredRun run;
    for (std::size_t index = 0; index < cells.size(); ++index) {
      using enum Column::Kind;
      const std::string& cell = cells[index];
      const Column column = index < columns_.size() ? columns_[index] : Column();
      if (column.kind == setting && cell.empty())
        refuse("{} is empty: fill it in on every row", printable(column.name));
      if (cell.empty() || (column.kind == time && is_not_measured(cell))) continue;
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

  const ColumnChoices& choices_;
  std::vector<std::string>& notes_;
  char separator_ = ',';
  int first_row_ = 0;
  std::vector<CsvRow> rows_;
  std::vector<Column> columns_;
};

}  // namespace

std::vector<MeasuredRun> parse_measurements(std::string_view text, const std::string& origin,
                                            const ColumnChoices& choices, std::vector<std::string>& notes) try {
  return MeasurementReader(text, choices, notes).read();
} catch (const InputError& error) {
  refuse("{}: {}", origin, error.what());
}

}  // namespace overlapsim
