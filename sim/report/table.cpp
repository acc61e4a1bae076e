#include "report/table.hpp"

#include <csv.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include <fmt/format.h>

#include "input/units.hpp"

namespace overlapsim {
namespace {

bool is_number(std::string_view text) {
  double number = 0;
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), number);
  return fault == std::errc() && end == text.data() + text.size() && std::isfinite(number);
}

std::string csv_cell(std::string text) {
  if (is_number(text) || text.empty()) return text;
  const std::size_t first = std::min(text.find_first_not_of(' '), text.size() - 1);
  if (std::string_view("=+-@\t\r").find(text[first]) != std::string_view::npos) text.insert(0, "'");
  if (text.find_first_of(",;\"\t\r\n") == text.npos) return text;
  std::string quoted(csv_write(nullptr, 0, text.data(), text.size()), ' ');
  csv_write(quoted.data(), quoted.size(), text.data(), text.size());
  return quoted;
}

std::size_t characters(std::string_view text) {
  return std::count_if(text.begin(), text.end(), [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; });
}

}  // namespace

std::string table_text(const Table& table, std::string_view sides) {
  std::vector<std::size_t> widths;
  for (const auto& row : table) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], characters(row[column]));
  }
  std::string text;
  for (const auto& row : table) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string padding(widths[column] - characters(row[column]), ' ');
      line += (sides[std::min(column, sides.size() - 1)] == 'l' ? row[column] + padding : padding + row[column]) + "  ";
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

std::string table_csv(const Table& table) {
  std::string text;
  for (const auto& row : table) {
    for (std::size_t column = 0; column < row.size(); ++column) text += (column > 0 ? "," : "") + csv_cell(row[column]);
    text += "\n";
  }
  return text;
}

std::string time_text(double seconds) { return quantity_text(seconds < 1e-15 ? 0 : seconds, Dimension::time); }

std::string size_text(double bytes) { return quantity_text(bytes, Dimension::size); }

std::string percent_text(double share) { return fmt::format("{:.1f}%", std::abs(share) < 5e-4 ? 0 : 100 * share); }

std::string change_text(double share) { return (share >= 5e-4 ? "+" : "") + percent_text(share); }

std::string count_text(double count) {
  std::string text = fmt::format("{:.0f}", count);
  for (auto place = std::ssize(text) - 3; place > 0; place -= 3) text.insert(place, ",");
  return text;
}

}  // namespace overlapsim
