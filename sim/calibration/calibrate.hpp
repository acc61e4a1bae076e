#pragma once

#include <string>
#include <vector>

#include "calibration/benchmarks.hpp"
#include "calibration/fitting.hpp"

namespace overlapsim {

struct Calibration {
  struct Agreement {
    std::string benchmark;
    int rows = 0;
    double mean_error = 0;
    double worst_error = 0;
    double worst_bytes = 0;
  };

  Json platform;  ///< It extends the base.
  std::vector<Agreement> agreements;
  std::vector<std::string> notes;
};

/// Every benchmark has its ranks and nodes. Each is replayed on the new platform to give the errors.
Calibration calibrate(const std::string& base, const std::vector<Benchmark>& benchmarks, const Runner& runner);

}  // namespace overlapsim
