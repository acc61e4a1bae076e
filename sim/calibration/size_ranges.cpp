#include "calibration/size_ranges.hpp"

#include <algorithm>
#include <cmath>

namespace overlapsim {
namespace {

constexpr double tolerance = 0.02;

/// A time that rises more steeply than this share of the link explains has jumped, as at a change of protocol.
constexpr double least_link_share = 0.25;

/// The line through `last` that comes nearest to `first`.
SizeRange line_through(Benchmark::Point first, Benchmark::Point last, double base, double link_bandwidth,
                       double top_rate) {
  const double steepest = std::min((last.seconds - base) / last.bytes, 1 / (least_link_share * top_rate));
  const double slope =
      std::max(1 / top_rate, std::min(steepest, (last.seconds - first.seconds) / (last.bytes - first.bytes)));
  const double extra = last.seconds - base - slope * last.bytes;
  return {first.bytes + 1, extra > 1e-12 ? extra : 0, std::min(1.0, 1 / slope / link_bandwidth)};
}

}  // namespace

std::vector<SizeRange> fit_size_ranges(const std::vector<Benchmark::Point>& measured, double base,
                                       double link_bandwidth, double rank_bandwidth) {
  const double top_rate = std::min(link_bandwidth, rank_bandwidth);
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
    while (!holds(line_through(points[first], points[last], base, link_bandwidth, top_rate))) --last;
    ranges.push_back(line_through(points[first], points[last], base, link_bandwidth, top_rate));
    first = last;
  }
  // Beyond the last size that was measured, each further byte costs what it does on the link.
  const Benchmark::Point& last = points.back();
  if (!ranges.empty() && ranges.back().link_share < 1 - 1e-3) {
    ranges.push_back({last.bytes + 1, std::max(0.0, last.seconds - base - last.bytes / top_rate), 1});
  }
  return ranges;
}

double large_message_bandwidth(const Benchmark& benchmark) {
  double best = 0;
  for (const Benchmark::Point& point : benchmark.points) best = std::max(best, point.bytes / point.seconds);
  if (benchmark.is_stream() || benchmark.points.size() < 2) return best;
  const Benchmark::Point& last = benchmark.points.back();
  const Benchmark::Point& before = benchmark.points.end()[-2];
  const double marginal =
      last.seconds > before.seconds ? (last.bytes - before.bytes) / (last.seconds - before.seconds) : 0;
  // Two times that noise has brought close together would give any rate.
  return std::clamp(marginal, best, 1.5 * best);
}

}  // namespace overlapsim
