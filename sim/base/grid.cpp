#include "base/grid.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <utility>

namespace overlapsim {
namespace {

/// Branch and bound for the falling factors with the least sum, each within its side of a falling `room`.
struct CubeSearch {
  Shape room;
  std::vector<int> factors;
  Shape sides{};
  Shape best{};
  double best_sum = std::numeric_limits<double>::infinity();

  void extend(int rest, double sum) {
    const auto left = static_cast<double>(room.size() - sides.size());
    if (left == 0) {
      if (rest == 1 && sum < best_sum) {
        best = sides;
        best_sum = sum;
      }
      return;
    }
    const double even_side = std::pow(rest, 1 / left) * (1 - 1e-12);
    if (sum + left * even_side >= best_sum) return;
    const int longest = std::min(room[sides.size()], sides.empty() ? rest : sides.back());
    for (const int side : factors) {
      if (side > longest) break;
      if (side < even_side || rest % side != 0) continue;
      sides.push_back(side);
      extend(rest / side, sum + side);
      sides.pop_back();
    }
  }
};

}  // namespace

Grid::Grid(Shape extents, Numbering numbering)
    : extents_(std::move(extents)), strides_(extents_.size()), numbering_(numbering) {
  for (int place = 0; place < axes(); ++place) {
    strides_[axis_by_speed(place)] = size_;
    size_ *= extents_[axis_by_speed(place)];
  }
}

Shape Grid::coordinates(int point) const {
  Shape result(extents_.size());
  for (int axis = 0; axis < axes(); ++axis) result[axis] = coordinate(point, axis);
  return result;
}

int Grid::point(const Shape& coordinates) const {
  return std::inner_product(coordinates.begin(), coordinates.end(), strides_.begin(), 0);
}

int Grid::neighbour(int point, int axis, int shift, bool periodic) const {
  const int from = coordinate(point, axis);
  int to = from + shift;
  if (to < 0 || to >= extents_[axis]) {
    if (!periodic) return none;
    to = modulo(to, extents_[axis]);
  }
  return point + (to - from) * strides_[axis];
}

double volume(const Shape& shape) { return std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies<>()); }

std::string shape_text(const Shape& shape) {
  std::string text;
  for (const int extent : shape) text += (text.empty() ? "" : "x") + std::to_string(extent);
  return text;
}

std::string coordinates_text(const Shape& coordinates) {
  std::string text = shape_text(coordinates);
  std::replace(text.begin(), text.end(), 'x', ',');
  return "(" + text + ")";
}

bool fits(const Shape& inner, const Shape& outer) {
  return std::equal(inner.begin(), inner.end(), outer.begin(), outer.end(), std::less_equal<>());
}

std::vector<int> divisors(int count) {
  std::vector<int> found;
  for (int factor = 1; factor <= count / factor; ++factor) {
    if (count % factor != 0) continue;
    found.push_back(factor);
    if (factor != count / factor) found.push_back(count / factor);
  }
  std::sort(found.begin(), found.end());
  return found;
}

std::optional<Shape> nearest_cube(int count, const Shape& room) {
  CubeSearch search{room, divisors(count)};
  std::sort(search.room.begin(), search.room.end(), std::greater<>());
  search.extend(count, 0);
  if (search.best.empty()) return std::nullopt;
  while (!fits(search.best, room)) std::prev_permutation(search.best.begin(), search.best.end());
  return search.best;
}

Shape nearest_cube(int count, int axes) { return *nearest_cube(count, Shape(axes, count)); }

int side_sum(const Shape& shape) { return std::accumulate(shape.begin(), shape.end(), 0); }

Shape compact_block(int count, const Shape& room) {
  Shape padded(room.size(), 1);
  while (volume(padded) < count) {
    int shortest = none;
    for (int axis = 0; axis < std::ssize(room); ++axis) {
      if (padded[axis] < room[axis] && (shortest == none || padded[axis] < padded[shortest])) shortest = axis;
    }
    ++padded[shortest];
  }
  // An exact block is taken unless its sides sum to this many times those of one with spare points.
  constexpr double tolerated_elongation = 1.5;
  const std::optional<Shape> exact = nearest_cube(count, room);
  return exact && side_sum(*exact) <= tolerated_elongation * side_sum(padded) ? *exact : padded;
}

}  // namespace overlapsim
