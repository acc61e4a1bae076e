#pragma once

#include <string>
#include <vector>

#include "input/form.hpp"

namespace overlapsim {

/// The runs that a scenario was fitted to.
struct Evidence {
  struct Run {
    int nodes = 1;
    int ranks_per_node = 1;
    int threads = 1;
    double work = 0;        ///< Of the busiest rank in a step, on one thread.
    std::string variant{};  ///< The schedule's choices, such as its overlap.
  };

  std::vector<std::string> links;  ///< The kinds that they touched.
  std::vector<Run> runs;
  double scatter = 0;  ///< The standard error of the logarithms of their times.
  double drift = 0;    ///< Messages cost this share more for each doubling of the nodes.
  int drift_from = 1;  ///< The nodes on which they cost what the schedule says.

  /// Below the smallest run it stays level.
  double drift_to(int nodes) const;
};

void declare_evidence(Form& form, Evidence& evidence);
Json evidence_json(const Evidence& evidence);

Evidence::Run run_of(const Json& result);

/// The kinds of link that a result has, and no measured run.
std::vector<std::string> untouched_links(const Evidence& evidence, const Json& result);

}  // namespace overlapsim
