#include "input/field_type.hpp"

#include "base/names.hpp"

namespace overlapsim {

FieldType FieldType::choice(std::vector<std::string> choices) {
  FieldType type{joined(choices, " | "), Kind::choice};
  type.choices = std::move(choices);
  return type;
}

FieldType FieldType::quantity(Dimension dimension) {
  return {.wording = dimension_name(dimension), .kind = Kind::quantity, .dimension = dimension};
}

FieldType FieldType::several(const std::string& how) const {
  FieldType type = *this;
  type.wording += ", " + how;
  type.may_be_several = true;
  return type;
}

double FieldType::typical() const {
  if (kind == Kind::number) return 0.1;
  return dimension == Dimension::time ? 1e-6 : 0;
}

}  // namespace overlapsim
