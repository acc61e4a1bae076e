#include "input/csv.hpp"

#include <csv.h>

#include <boost/algorithm/string/replace.hpp>

#include "base/error.hpp"
#include "base/names.hpp"

namespace overlapsim {

std::vector<CsvRow> parse_csv(std::string_view text, char separator) {
  using Rows = std::vector<CsvRow>;
  const auto on_cell = [](void* cell, std::size_t size, void* rows) {
    static_cast<Rows*>(rows)->back().emplace_back(size > 0 ? std::string(static_cast<char*>(cell), size) : "");
  };
  const auto on_row_end = [](int /*ending*/, void* rows) { static_cast<Rows*>(rows)->emplace_back(); };
  const std::string lines = boost::replace_all_copy(std::string(text), "\r\n", "\n");
  Rows rows(1);
  csv_parser parser{};
  csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
  csv_set_delim(&parser, separator);
  const bool is_well = csv_parse(&parser, lines.data(), lines.size(), on_cell, on_row_end, &rows) == lines.size() &&
                       csv_fini(&parser, on_cell, on_row_end, &rows) == 0;
  csv_free(&parser);
  if (!is_well) refuse("row {}: a quote is not closed, or stands inside a cell that is not in quotes", rows.size());
  return rows;
}

std::string cell_text(const std::string& cell) {
  const std::string_view text = trimmed(cell);
  return std::string(text.substr(text.starts_with('\'') ? 1 : 0));
}

}  // namespace overlapsim
