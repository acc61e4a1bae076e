#pragma once

#include <string>
#include <vector>

#include "input/csv.hpp"

namespace overlapsim {

/// What a title of a timing table means.
struct Column {
  enum class Kind {
    unknown,
    ignored,
    derived,  ///< From the times, such as a speed-up.
    reason,
    setting,
    count,
    time
  };

  Kind kind = Kind::unknown;
  std::string name;
  std::string unit{};
};

Column read_column(const std::string& title);

/// A title line may end in a unit, but none of its cells is also a setting, nor is it plainly "time".
bool is_header(const CsvRow& row);

}  // namespace overlapsim
