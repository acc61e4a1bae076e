#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "input/form.hpp"

namespace overlapsim {

/// One table of a benchmark, with what the model gave for it when the platform was calibrated.
struct MeasuredTable {
  struct Row {
    double bytes = 0;
    double seconds = 0;  ///< One way, of one call, or of one message in a stream.
    double model = 0;
    std::string algorithm{};  ///< That the model ran.

    double log_ratio() const { return std::log(seconds / model); }
  };

  std::string benchmark;  ///< A collective's name, or a pattern of messages such as "ping-pong".
  int ranks = 0;
  int nodes = 0;
  Shape shape{};            ///< Of the nodes on a torus, if it is known.
  std::vector<Row> rows{};  ///< By rising size.
};

struct MeasuredSpec {
  double trend_share = 0.5;
  double jump = 0.25;
  std::vector<MeasuredTable> tables;
};

void declare_measured(Form& form, MeasuredSpec& measured);

/// As a platform file holds it.
Json table_json(const MeasuredTable& table);

}  // namespace overlapsim
