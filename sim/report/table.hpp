#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace overlapsim {

using Table = std::vector<std::vector<std::string>>;

/// Columns two spaces apart. `sides` has an l or an r for each column; its last holds for the rest.
std::string table_text(const Table& table, std::string_view sides);

/// Text that a spreadsheet would take for a formula gets an apostrophe before it.
std::string table_csv(const Table& table);

std::string time_text(double seconds);
std::string size_text(double bytes);
/// 0.123 is "12.3%".
std::string percent_text(double share);
/// "+12.3%".
std::string change_text(double share);
/// "16,384".
std::string count_text(double count);

}  // namespace overlapsim
