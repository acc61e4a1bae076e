#pragma once

#include <optional>
#include <string>
#include <vector>

namespace overlapsim {

using Shape = std::vector<int>;

/// Stands for a rank, node, task or other index that does not exist.
inline constexpr int none = -1;

/// Which axis changes from one point to the next. In 4x3, point 6 is (2, 1) with the first, and (2, 0) with the last.
enum class Numbering { first_fastest, last_fastest };

/// A box of numbered points.
class Grid {
 public:
  Grid() = default;
  explicit Grid(Shape extents, Numbering numbering = Numbering::first_fastest);

  int size() const { return size_; }
  int axes() const { return static_cast<int>(extents_.size()); }
  const Shape& extents() const { return extents_; }
  int extent(int axis) const { return extents_[axis]; }
  Numbering numbering() const { return numbering_; }
  /// The axis that is the `place`-th fastest, from 0.
  int axis_by_speed(int place) const { return numbering_ == Numbering::first_fastest ? place : axes() - 1 - place; }
  int stride(int axis) const { return strides_[axis]; }
  int coordinate(int point, int axis) const { return point / strides_[axis] % extents_[axis]; }
  Shape coordinates(int point) const;
  int point(const Shape& coordinates) const;

  /// The point `shift` places along `axis`; `none` past a wall.
  int neighbour(int point, int axis, int shift, bool periodic = true) const;

 private:
  Shape extents_;
  Shape strides_;
  int size_ = 1;
  Numbering numbering_ = Numbering::first_fastest;
};

/// A double, so that absurd sizes compare with a limit instead of overflowing.
double volume(const Shape& shape);

/// "4x4x2".
std::string shape_text(const Shape& shape);

/// "(3,0,1)".
std::string coordinates_text(const Shape& coordinates);

bool fits(const Shape& inner, const Shape& outer);

inline int ceil_div(int count, int parts) { return count / parts + (count % parts > 0 ? 1 : 0); }

inline int modulo(int value, int period) {
  const int rest = value % period;
  return rest < 0 ? rest + period : rest;
}

/// In rising order.
std::vector<int> divisors(int count);

/// The box of exactly `count` points within `room` that is nearest a cube, its longest sides first where they fit.
std::optional<Shape> nearest_cube(int count, const Shape& room);

int side_sum(const Shape& shape);

/// A box of at least `count` points within `room`, which holds that many.
Shape compact_block(int count, const Shape& room);

/// As MPI_Dims_create: 24 on three axes is 4x3x2.
Shape nearest_cube(int count, int axes);

}  // namespace overlapsim
