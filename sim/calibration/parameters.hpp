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
  double least = 0;
  double doubt = 0;               ///< A prior holds it to within about this factor of its start. 0 for none.
  double spread = 0;              ///< After a fit: its standard error, relative.
  bool is_held_by_prior = false;  ///< And whether the data hardly narrowed that.

  /// Whether the data hold it to within a factor of about 1.6.
  bool is_determined() const { return spread < 0.5 && !is_held_by_prior && !is_at_bound(); }
  bool is_at_bound() const { return value > 0.98 * most || value < 1.02 * least; }
  std::string value_text(int digits) const;
  std::string setting(int digits = 12) const { return path + "=" + value_text(digits); }

  /// The parameter `distance` away, on a scale that runs from `least` to `most` without reaching either.
  Parameter moved(double distance) const;
};

/// "PATH" starts from the scenario's value or the key's default, and "PATH=VALUE" from that value. "PATH=LOW..HIGH"
/// keeps it between the two.
Parameter free_parameter(const Scenario& scenario, const std::string& text);

/// The code's costs and the machine's uncertain figures, each with its doubt.
std::vector<Parameter> uncertain_parameters(const Scenario& scenario);

}  // namespace overlapsim
