#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "input/units.hpp"

namespace overlapsim {

inline constexpr double unlimited = std::numeric_limits<double>::infinity();

/// What a key holds. The schemas and the fits go by this, and never by its wording.
struct FieldType {
  enum class Kind {
    other,
    flag,
    text,
    choice,
    whole_number,
    number,
    quantity,
    enclosing_list  ///< A list of the same kind as the one that holds this key's object.
  };

  std::string wording;  ///< For people.
  Kind kind = Kind::other;
  double least = 0;
  double most = unlimited;
  std::optional<Dimension> dimension{};
  std::vector<std::string> choices{};
  bool may_be_several = false;  ///< A list or an object of such values may stand in place of one.

  static FieldType flag() { return {"true | false", Kind::flag}; }
  static FieldType text(std::string wording = "text") { return {std::move(wording), Kind::text}; }
  static FieldType choice(std::vector<std::string> choices);
  static FieldType whole_number(double least, double most) { return {"whole number", Kind::whole_number, least, most}; }
  static FieldType number(double least, double most) { return {"number", Kind::number, least, most}; }
  static FieldType quantity(Dimension dimension);

  /// `how` follows the wording, as "or one an axis" does.
  FieldType several(const std::string& how) const;

  bool is_real() const { return kind == Kind::number || kind == Kind::quantity; }
  /// A value of the size that such keys tend to have; 0 where sizes differ too much to say.
  double typical() const;
};

}  // namespace overlapsim
