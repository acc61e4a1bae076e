#pragma once

#include <utility>
#include <vector>

namespace overlapsim {

/// Straight lines between points in rising order of x, level beyond the first and the last.
struct Curve {
  std::vector<std::pair<double, double>> points;

  bool empty() const { return points.empty(); }

  double at(double x) const {
    if (x <= points.front().first) return points.front().second;
    for (std::size_t next = 1; next < points.size(); ++next) {
      const auto [x0, y0] = points[next - 1];
      const auto [x1, y1] = points[next];
      if (x <= x1) return y0 + (y1 - y0) * (x - x0) / (x1 - x0);
    }
    return points.back().second;
  }
};

}  // namespace overlapsim
