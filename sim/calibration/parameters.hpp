#pragma once

#include <optional>
#include <string>

#include "input/field_type.hpp"
#include "input/units.hpp"
#include "scenario/settings.hpp"

namespace overlapsim {

/// A key of a scenario that a fit may change. It stays above zero.
struct Parameter {
  std::string path;
  double value = 0;
  std::optional<Dimension> dimension;
  double most = unlimited;
  double spread = 0;  ///< After a fit: its standard error, relative.

  /// Whether the data hold it to within a factor of about 1.6.
  bool is_determined() const { return spread < 0.5; }
  std::string value_text(int digits) const;
  std::string setting(int digits = 12) const { return path + "=" + value_text(digits); }

  /// The parameter `distance` away, on a scale that runs from zero to `most` without reaching either.
  Parameter moved(double distance) const;
};

/// "PATH" starts from the scenario's value or the key's default, and "PATH=VALUE" from that value.
Parameter free_parameter(const Scenario& scenario, const std::string& text);

}  // namespace overlapsim
