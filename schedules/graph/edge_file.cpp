#include "schedules/graph/edge_file.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "input/csv.hpp"
#include "input/text_file.hpp"
#include "input/units.hpp"

namespace overlapsim {
namespace {

constexpr std::array edge_titles{"from", "to", "bytes"};

/// A spreadsheet's error, such as #N/A or #REF!, is no comment.
bool is_comment(std::string_view line) {
  const std::size_t end = line.find_first_not_of("#/!?0ABCDEFGHIJKLMNOPQRSTUVWXYZ");
  const bool is_error = end != line.npos && end > 1 && std::string_view(",;\t").find(line[end]) != line.npos;
  return line.starts_with('#') && !is_error;
}

struct EdgeLayout {
  char separator = ',';
  std::array<std::size_t, 3> columns{};
  std::size_t width = 0;
};

CsvRow edge_cells(std::string_view line, char separator) {
  CsvRow cells;
  if (separator != ' ') cells = parse_csv(line, separator).front();
  for (const std::string_view word : separator == ' ' ? split_words(line) : std::vector<std::string_view>())
    cells.emplace_back(word);
  while (!cells.empty() && trimmed(cells.back()).empty()) cells.pop_back();
  return cells;
}

std::optional<double> plain_number(std::string_view cell) {
  cell = trimmed(cell);
  double number = 0;
  const auto [end, fault] = std::from_chars(cell.data(), cell.data() + cell.size(), number);
  return fault == std::errc() && end == cell.data() + cell.size() ? std::optional(number) : std::nullopt;
}

/// Absent for a line that is not the header, such as a title.
std::optional<EdgeLayout> layout_of(std::string_view line) {
  std::string bare(line.substr(line.starts_with('#') ? 1 : 0));
  std::erase(bare, '"');
  for (const char separator : {',', ';', '\t', ' '}) {
    const CsvRow cells = edge_cells(bare, separator);
    if (cells.size() < edge_titles.size()) continue;
    EdgeLayout layout{.separator = separator, .width = cells.size()};
    for (std::size_t title = 0; title < edge_titles.size(); ++title) {
      const auto is_it = [&](const std::string& cell) { return same_name(trimmed(cell), edge_titles.at(title)); };
      layout.columns.at(title) = std::ranges::find_if(cells, is_it) - cells.begin();
    }
    // A sentence may hold the three words too.
    if (std::ranges::max(layout.columns) < cells.size() && (separator != ' ' || cells.size() == edge_titles.size()))
      return layout;
  }
  return std::nullopt;
}

Edges::Row edge_row(const CsvRow& cells, const EdgeLayout& layout, int ranks) {
  if (cells.size() <= std::ranges::max(layout.columns) || cells.size() > layout.width)
    refuse("it has {} cells, and should have {}. Write numbers without a thousands separator", cells.size(),
           layout.width);
  const auto rank_in = [&](std::size_t column) {
    const std::optional<double> rank = plain_number(cells[column]);
    if (!rank || *rank != std::floor(*rank) || *rank < 0 || *rank >= ranks)
      refuse("there is no rank {}: ranks go from 0 to {}", printable(trimmed(cells[column])), ranks - 1);
    return static_cast<int>(*rank);
  };
  const std::string& size = cells[layout.columns[2]];
  const std::optional<double> plain = plain_number(size);
  if (plain && size.find('.') + 4 == trimmed(size).size() && size.find('.') != size.npos && layout.separator != ',')
    refuse("the point in {} may part thousands or decimals: write whole bytes, without a separator", printable(size));
  const double bytes = plain ? *plain : parse_quantity(size, Dimension::size);
  if (!(bytes >= 0 && bytes <= limits::largest_quantity))
    refuse("the bytes must be from 0 to {:g}, not {}", limits::largest_quantity, printable(size));
  return {rank_in(layout.columns[0]), rank_in(layout.columns[1]), bytes};
}

}  // namespace

std::vector<Edges::Row> read_edge_file(const std::string& path, int ranks) {
  const std::string text = read_text_file(path);
  std::optional<EdgeLayout> layout;
  std::vector<Edges::Row> rows;
  int number = 0;
  for (const std::string_view line : split_lines(text)) {
    ++number;
    try {
      if (!layout) {
        layout = layout_of(trimmed(line));
        continue;
      }
      if (is_comment(trimmed(line))) continue;
      const CsvRow cells = edge_cells(line, layout->separator);
      if (!cells.empty()) rows.push_back(edge_row(cells, *layout, ranks));
    } catch (const InputError& error) {
      refuse("{}: row {}: {}", path, number, error.what());
    }
  }
  if (!layout) refuse(R"({}: no header names the columns: begin with the row "from,to,bytes")", path);
  if (rows.empty() && ranks > 1) refuse("{}: no row follows the header: add one for each message", path);
  return rows;
}

}  // namespace overlapsim
