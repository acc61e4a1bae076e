#pragma once

#include "calibration/benchmarks.hpp"
#include "calibration/fitting.hpp"

namespace overlapsim {

/// A run for each row, as the benchmark times it. A collective runs `algorithm`.
Observations observe_benchmarks(const Json& platform, const std::vector<Benchmark>& benchmarks,
                                const std::string& algorithm = "auto");

/// Each table beside the platform's times for it.
std::vector<MeasuredTable> replay_benchmarks(const Json& platform, const std::vector<Benchmark>& benchmarks,
                                             const Runner& runner, const std::string& algorithm = "auto");

Benchmark with_one_row(Benchmark benchmark, Benchmark::Point point);

}  // namespace overlapsim
