#pragma once

#include <vector>

#include "calibration/benchmarks.hpp"
#include "machine/platform.hpp"

namespace overlapsim {

/// Few ranges of size in which a message takes `base` + extra_latency + bytes / bandwidth, within 2% of the ping-pong
/// where it can be. No range is quicker to start than `base`, nor faster than the link or the rank.
std::vector<SizeRange> fit_size_ranges(const std::vector<Benchmark::Point>& points, double base, double link_bandwidth,
                                       double rank_bandwidth = unlimited);

/// The bandwidth that a ping-pong or a stream tends to.
double large_message_bandwidth(const Benchmark& benchmark);

}  // namespace overlapsim
