#pragma once

#include <string>
#include <vector>

#include "input/json.hpp"
#include "report/table.hpp"

namespace overlapsim {

/// Every column at full precision, as `fit` reads it.
Table full_table(const Json& sweep);

/// The main columns, for people.
struct ShortTable {
  Table cells;
  std::string sides;                 ///< As `table_text` takes them.
  std::vector<std::string> caption;  ///< Sentences that say what the columns mean.
};

ShortTable short_table(const Json& sweep);

}  // namespace overlapsim
