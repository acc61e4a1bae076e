#pragma once

#include <nlohmann/json.hpp>

#include "inference/amounts.hpp"
#include "scenario/runner.hpp"

namespace overlapsim::recorded {

struct Import {
  Json scenario;
  std::vector<Grid> grids;  ///< By trace, the smallest first.
  Account account;
  std::vector<std::string> notes;
};

/// One trace gives a scenario that replays it. Several of different sizes give one whose ranks follow the job, and are
/// refused if no law explains them.
Import import_traces(std::vector<Trace> traces, const std::string& platform, const Runner& runner);

}  // namespace overlapsim::recorded
