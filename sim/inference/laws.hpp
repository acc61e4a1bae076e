#pragma once

#include <string>
#include <vector>

#include "graph/actions.hpp"

namespace overlapsim::recorded {

/// A number as one trace has it.
struct Sample {
  const Grid* grid = nullptr;
  double value = 0;
};

/// How a number follows the grid of ranks.
struct Law {
  std::string text;              ///< An expression, with the unit after each coefficient.
  std::vector<double> values{};  ///< At the samples.
  double error = 0;              ///< The largest, as a share of the sample.
};

/// What is known of a message before its sizes are looked at. It decides among laws that fit alike.
struct Expectation {
  bool shrinks = false;  ///< The whole problem is fixed, so that a rank's part shrinks.
  Shape powers{};        ///< By which each side of the grid would then divide the size.
};

/// The first law that fits to 2%, or else the best. They are a coefficient over powers of the sides or the ranks, that
/// with a constant added, and a face that is widened by ghost cells: c (1 / px + g) (1 / py + g).
Law law_of_bytes(const std::vector<Sample>& samples, const Expectation& expectation);

/// The same to 5%, among constant work, work that the ranks divide, and that with a serial part or a surface added.
/// The samples are the milliseconds of one of the task's `runs`. Work that is clearly more than noise may also grow.
Law law_of_work(const std::vector<Sample>& samples, bool shrinks, double runs);

}  // namespace overlapsim::recorded
