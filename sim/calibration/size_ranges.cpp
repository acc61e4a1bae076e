#include "calibration/size_ranges.hpp"

#include <algorithm>
#include <cmath>

namespace overlapsim {
namespace {

constexpr double tolerance = 0.02;

/// The line through `last` that comes nearest to `first`.
SizeRange line_through(Benchmark::Point first, Benchmark::Point last, double base, double link_bandwidth) {
  const double steepest = (last.seconds - base) / last.bytes;
  const double slope =
      std::max(1 / link_bandwidth, std::min(steepest, (last.seconds - first.seconds) / (last.bytes - first.bytes)));
  const double extra = last.seconds - base - slope * last.bytes;
  return {first.bytes + 1, extra > 1e-12 ? extra : 0, std::min(1.0, 1 / slope / link_bandwidth)};
}

}  // namespace

std::vector<SizeRange> fit_size_ranges(const std::vector<Benchmark::Point>& measured, double base,
                                       double link_bandwidth) {
  std::vector<Benchmark::Point> points = measured;
  if (points.front().bytes > 0) points.insert(points.begin(), {0, base});
  std::vector<SizeRange> ranges;
  for (std::size_t first = 0; first + 1 < points.size();) {
    std::size_t last = points.size() - 1;
    const auto holds = [&](const SizeRange& range) {
      return std::all_of(points.begin() + first + 1, points.begin() + last, [&](const Benchmark::Point& point) {
        return std::abs((base + range.extra_latency + point.bytes / (range.link_share * link_bandwidth)) /
                            point.seconds -
                        1) <= tolerance;
      });
    };
    while (!holds(line_through(points[first], points[last], base, link_bandwidth))) --last;
    ranges.push_back(line_through(points[first], points[last], base, link_bandwidth));
    first = last;
  }
  // Beyond the last size that was measured, each further byte costs what it does on the link.
  const auto [bytes, seconds] = points.back();
  if (!ranges.empty() && ranges.back().link_share < 1 - 1e-3) {
    ranges.push_back({bytes + 1, std::max(0.0, seconds - base - bytes / link_bandwidth), 1});
  }
  return ranges;
}

double large_message_bandwidth(const Benchmark& benchmark) {
  double best = 0;
  for (const auto& [bytes, seconds] : benchmark.points) best = std::max(best, bytes / seconds);
  if (benchmark.kind == "bandwidth" || benchmark.points.size() < 2) return best;
  const auto [bytes, seconds] = benchmark.points.back();
  const auto [fewer_bytes, fewer_seconds] = benchmark.points.end()[-2];
  return seconds > fewer_seconds ? std::max(best, (bytes - fewer_bytes) / (seconds - fewer_seconds)) : best;
}

}  // namespace overlapsim
