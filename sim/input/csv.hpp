#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace overlapsim {

using CsvRow = std::vector<std::string>;

/// Every record, empty ones too, so that row numbers are a spreadsheet's. Throws InputError on a stray quote.
std::vector<CsvRow> parse_csv(std::string_view text, char separator);

/// Without the spaces around it, and the apostrophe that keeps it from being a formula.
std::string cell_text(const std::string& cell);

}  // namespace overlapsim
