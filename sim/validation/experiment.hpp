#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "scenario/settings.hpp"

namespace overlapsim {

/// A published number, and the expression over the runs' results that should give it.
struct Figure {
  enum class Gate { none, relative, points, above };

  std::string quantity;
  std::string unit;
  Json value;
  Json published;  ///< A number, or a formula of the paper.
  Gate gate = Gate::none;
  double limit = 0;
  std::optional<double> known_miss;  ///< The error that it has today, past which it fails.
  std::string set;                   ///< Figures that are also judged together.
  Json rival;                        ///< What it was published against, for a set's "right sides".
};

/// All that a fit may see.
struct Part {
  Scenario scenario;
  std::vector<std::pair<std::string, Settings>> runs;
  std::vector<std::string> free;
  std::vector<std::string> borrowed;  ///< Platform keys that take the value which an earlier part fitted.
  std::vector<Figure> given;
};

/// A gate on a whole set of figures.
struct SetGate {
  std::string set;
  double mean_error = 0;
  int right_sides = 0;  ///< So many must fall on the published side of their rivals.
};

struct Experiment {
  std::string name;
  std::string citation;
  std::vector<Part> parts;  ///< What one fits of the schedule, later ones inherit: it belongs to the code.
  std::vector<Figure> predicted;
  bool was_in_view = false;  ///< The model was chosen knowing the predicted figures, so it only explains them.
  std::vector<Figure> reported;
  std::vector<SetGate> set_gates;
};

/// A bundled experiment's name, or a file.
Experiment load_experiment(const std::string& name);

}  // namespace overlapsim
