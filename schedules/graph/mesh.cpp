#include "schedules/graph/mesh.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "base/draw.hpp"

namespace overlapsim {
namespace {

using Point = std::array<double, 3>;

/// A centre lies in the middle half of its part, along each axis.
constexpr double scatter_of_centres = 0.5;

/// A face shrinks in a straight line with the distance, and would vanish at so many times that of the farthest pair.
constexpr double vanishing_distance = 1.1;

struct NearPair {
  double distance;
  int one;
  int other;

  auto operator<=>(const NearPair&) const = default;  // NOLINT(modernize-use-nullptr)
};

void bisect(const Mesh& mesh, int parts, Point low, Point sides, std::vector<Point>& centres) {
  if (parts == 1) {
    for (int axis = 0; axis < mesh.dimensions; ++axis)
      low.at(axis) +=
          sides.at(axis) * (0.5 + scatter_of_centres * (draw({mesh.seed, std::ssize(centres), axis}) - 0.5));
    centres.push_back(low);
    return;
  }
  const auto axis = std::max_element(sides.begin(), sides.begin() + mesh.dimensions) - sides.begin();
  const int first = parts / 2;
  Point first_sides = sides;
  first_sides.at(axis) *= 1.0 * first / parts;
  bisect(mesh, first, low, first_sides, centres);
  low.at(axis) += first_sides.at(axis);
  sides.at(axis) -= first_sides.at(axis);
  bisect(mesh, parts - first, low, sides, centres);
}

/// By cells that are at least as wide as the radius, so that only the cells around a centre need a search.
std::vector<NearPair> pairs_within(const std::vector<Point>& centres, double radius, int dimensions) {
  const int side = std::max(1, static_cast<int>(std::min(1 / radius, std::pow(centres.size(), 1.0 / dimensions))));
  const Grid cells({side, side, dimensions == 3 ? side : 1});
  std::vector<std::pair<int, int>> homes;
  for (const Point& centre : centres) {
    Shape cell;
    for (const double place : centre) cell.push_back(static_cast<int>(place * side));
    homes.emplace_back(cells.point(cell), homes.size());
  }
  const Lists<int> parts_in(cells.size(), homes);
  const Grid around({3, 3, 3});
  std::vector<NearPair> pairs;
  for (const auto& [home, one] : homes) {
    for (int way = 0; way < around.size(); ++way) {
      int cell = home;
      for (int axis = 0; axis < around.axes() && cell != none; ++axis)
        cell = cells.neighbour(cell, axis, around.coordinate(way, axis) - 1, false);
      for (const int other : cell == none ? std::span<const int>() : parts_in.of(cell)) {
        if (other <= one) continue;
        const Point& here = centres[one];
        const Point& there = centres[other];
        const double distance = std::hypot(here[0] - there[0], here[1] - there[1], here[2] - there[2]);
        if (distance <= radius) pairs.push_back({distance, one, other});
      }
    }
  }
  return pairs;
}

}  // namespace

std::vector<Edges::Row> mesh_edges(const Mesh& mesh) {
  const auto wanted =
      static_cast<std::size_t>(std::lround(std::min(mesh.neighbours, mesh.parts - 1.0) * mesh.parts / 2));
  if (wanted == 0) return {};
  std::vector<Point> centres;
  bisect(mesh, mesh.parts, {}, {1, 1, 1}, centres);
  const double unit_ball = mesh.dimensions == 3 ? 4 * std::numbers::pi / 3 : std::numbers::pi;
  double radius = std::pow((mesh.neighbours + 1) / mesh.parts / unit_ball, 1.0 / mesh.dimensions);
  std::vector<NearPair> pairs;
  while (pairs.size() < wanted) pairs = pairs_within(centres, radius *= 1.1, mesh.dimensions);
  std::nth_element(pairs.begin(), pairs.begin() + static_cast<std::ptrdiff_t>(wanted - 1), pairs.end());
  pairs.resize(wanted);
  const double vanishing = vanishing_distance * pairs.back().distance;
  std::ranges::sort(pairs, {}, [](const NearPair& pair) { return std::pair(pair.one, pair.other); });
  double mean_face = 0;
  for (const NearPair& pair : pairs) mean_face += (vanishing - pair.distance) / std::ssize(pairs);
  std::vector<Edges::Row> rows;
  rows.reserve(2 * wanted);
  for (const auto& [distance, one, other] : pairs) {
    const double bytes = mesh.bytes * (vanishing - distance) / mean_face;
    rows.insert(rows.end(), {{one, other, bytes}, {other, one, bytes}});
  }
  return rows;
}

}  // namespace overlapsim
