#pragma once

#include <vector>

#include "replay/accounting/outcome.hpp"

namespace overlapsim {

/// Everything that adds up over a run, summed over the simulated ranks.
struct Tally {
  TimeParts parts;
  double messages = 0;
  double bytes = 0;
  double crossings = 0;  ///< Of a link by a message.
  std::vector<double> stage_time;
  std::vector<double> carried;  ///< Bytes, by resource.

  void add(const Tally& other, double times);
};

}  // namespace overlapsim
