#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace overlapsim {

/// What users call each value of an enumeration.
template <class Enum>
using Names = std::vector<std::pair<std::string, Enum>>;

template <class Enum>
std::string name_of(Enum value, const Names<Enum>& names) {
  for (const auto& [name, named] : names) {
    if (named == value) return name;
  }
  return {};
}

std::string lower_case(std::string_view text);

std::string_view trimmed(std::string_view text);

/// Equal but for letter case, and hyphens or spaces for underscores.
bool same_name(std::string_view one, std::string_view other);

/// Whether `text` holds `name`, which is in lower case, as a whole word of any case.
bool mentions(std::string_view text, std::string_view name);

std::string joined(const std::vector<std::string>& words, std::string_view separator = ", ");

/// The mend for a name that is not among `known`: the nearest one, and all of them if they are few.
std::string suggestion(std::string_view unknown, const std::vector<std::string>& known);

std::string without_controls(std::string_view text);

/// Users' text for a message or a table: no control characters, and not too long.
std::string printable(std::string_view text);

}  // namespace overlapsim
