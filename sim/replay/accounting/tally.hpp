#pragma once

#include <vector>

#include "replay/accounting/outcome.hpp"

namespace overlapsim {

/// What has crossed one resource.
struct Carried {
  double bytes = 0;
  double load = 0;  ///< The same, times the slowdown of their calls: it is what keeps the resource busy.
};

/// Everything that adds up over a run, summed over the simulated ranks.
struct Tally {
  TimeParts parts;
  double messages = 0;
  double bytes = 0;
  double crossings = 0;  ///< Of a link by a message.
  std::vector<double> stage_time;
  std::vector<Carried> carried;  ///< By resource.

  void add(const Tally& other, double times);
};

}  // namespace overlapsim
