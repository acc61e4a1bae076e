#include "inference/laws.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/Cholesky>
#include <boost/math/tools/minima.hpp>
#include <fmt/core.h>

#include "inference/grid_law.hpp"

namespace overlapsim::recorded {
namespace {

constexpr double tolerance_of_bytes = 0.02;
constexpr double tolerance_of_work = 0.05;

/// A smaller error may be the recording computer's, which is more crowded at each size. It is no reason to believe in
/// work that grows with the ranks, and would swamp all else in a large job.
constexpr double noise_of_work = 0.25;

/// Nor is a task that takes fewer milliseconds than this in the whole run, which one cold cache could explain.
constexpr double least_growing_work = 1;

/// A sample below this share of the largest is weighed as if it were that, so that a zero is no infinite error.
constexpr double least_scale = 0.02;

/// Smaller messages are counts and sums, which keep their size.
constexpr double least_array_bytes = 256;

using Samples = std::vector<Sample>;

/// What a coefficient is multiplied by.
struct Term {
  std::string text;
  Shape powers{};  ///< Of the sides, which divide.
  double of_ranks = 0;

  double at(const Grid& grid) const {
    double value = std::pow(grid.size(), of_ranks);
    for (int axis = 0; axis < std::ssize(powers); ++axis) value /= std::pow(grid.extent(axis), powers[axis]);
    return value;
  }
};

const Term constant{""};
const Term divided{" / ranks", {}, -1};
const std::vector<Term> surfaces{
    {" / ranks^(2/3)", {}, -2.0 / 3}, {" / sqrt(ranks)", {}, -0.5}, {" / cbrt(ranks)", {}, -1.0 / 3}};
const Term growing{" * ranks", {}, 1};

Term over_sides(const Shape& powers) {
  Term term{"", powers};
  const int shared = std::ranges::min(powers);
  const auto divide = [&](const std::string& name, int power) {
    if (power > 0) term.text += power == 1 ? " / " + name : fmt::format(" / {}^{}", name, power);
  };
  divide("ranks", shared);
  for (int axis = 0; axis < std::ssize(powers); ++axis) divide(side_name(axis), powers[axis] - shared);
  return term;
}

class Chooser {
 public:
  Chooser(const Samples& samples, double tolerance, std::string unit, int digits)
      : samples_(samples),
        tolerance_(tolerance),
        unit_(std::move(unit)),
        digits_(digits),
        floor_(least_scale * std::ranges::max(samples, {}, &Sample::value).value) {}

  /// A law needs a sample more than it has coefficients, or it would fit anything.
  void try_sum(const std::vector<Term>& terms) {
    if (is_done() || (terms.size() > 1 && samples_.size() <= terms.size())) return;
    Eigen::MatrixXd columns(samples_.size(), terms.size());
    for (int row = 0; row < columns.rows(); ++row) {
      for (int column = 0; column < columns.cols(); ++column)
        columns(row, column) = terms[column].at(*samples_[row].grid);
    }
    const Eigen::VectorXd coefficients = solve(columns);
    if (terms.size() > 1 && coefficients.minCoeff() <= 0) return;
    std::vector<std::string> parts;
    for (int column = 0; column < columns.cols(); ++column)
      parts.push_back(number(coefficients[column]) + terms[column].text);
    offer(joined(parts, " + "), columns * coefficients);
  }

  /// `widened` are those of the face's axes that carry ghost cells.
  void try_face(const Shape& powers, AxisSet widened) {
    if (is_done() || samples_.size() < 3) return;
    const auto column_of = [&](double ghosts) {
      Eigen::MatrixXd column = Eigen::MatrixXd::Ones(std::ssize(samples_), 1);
      for (int row = 0; row < column.rows(); ++row) {
        for (int axis = 0; axis < std::ssize(powers); ++axis) {
          if (powers[axis] > 0)
            column(row, 0) *= 1.0 / samples_[row].grid->extent(axis) + ((widened & axis_set(axis)) != 0 ? ghosts : 0);
        }
      }
      return column;
    };
    const auto error_at = [&](double ghosts) { return error_of(column_of(ghosts) * solve(column_of(ghosts))); };
    const double ghosts = boost::math::tools::brent_find_minima(error_at, 0.0, 1.0, 30).first;
    const Eigen::VectorXd coefficient = solve(column_of(ghosts));
    std::string text = number(coefficient[0]);
    for (int axis = 0; axis < std::ssize(powers); ++axis) {
      if (powers[axis] > 0)
        text += (widened & axis_set(axis)) != 0 ? fmt::format(" * (1 / {} + {:.4g})", side_name(axis), ghosts)
                                                : " / " + side_name(axis);
    }
    offer(text, column_of(ghosts) * coefficient);
  }

  const Law& best() const { return best_; }

 private:
  bool is_done() const { return !best_.text.empty() && best_.error <= tolerance_; }
  double scale(int row) const { return std::max({samples_[row].value, floor_, 1e-300}); }
  std::string number(double value) const { return fmt::format("{:.{}g}{}", std::max(0.0, value), digits_, unit_); }

  /// Least squares of the relative errors.
  Eigen::VectorXd solve(Eigen::MatrixXd columns) const {
    if (floor_ == 0) return Eigen::VectorXd::Zero(columns.cols());
    Eigen::VectorXd targets(columns.rows());
    for (int row = 0; row < columns.rows(); ++row) {
      columns.row(row) /= scale(row);
      targets[row] = samples_[row].value / scale(row);
    }
    return (columns.transpose() * columns).ldlt().solve(columns.transpose() * targets);
  }

  double error_of(const Eigen::VectorXd& values) const {
    double error = 0;
    for (int row = 0; row < values.size(); ++row)
      error = std::max(error, std::abs(values[row] - samples_[row].value) / scale(row));
    return error;
  }

  /// A later law is less plain, and so must be clearly better.
  void offer(const std::string& text, const Eigen::VectorXd& values) {
    const double error = error_of(values);
    if (best_.text.empty() || error <= tolerance_ || error < best_.error - tolerance_)
      best_ = {text, {values.begin(), values.end()}, error};
  }

  const Samples& samples_;
  double tolerance_;
  std::string unit_;
  int digits_;
  double floor_;
  Law best_;
};

}  // namespace

Law law_of_bytes(const Samples& samples, const Expectation& expectation) {
  Chooser chooser(samples, tolerance_of_bytes, " B", 8);
  const Term expected = over_sides(expectation.powers);
  if (!expectation.shrinks || samples.back().value <= least_array_bytes) chooser.try_sum({constant});
  chooser.try_sum({expected});
  chooser.try_sum({constant});
  AxisSet face = 0;
  for (int axis = 0; axis < std::ssize(expectation.powers); ++axis)
    face |= expectation.powers[axis] == 1 ? axis_set(axis) : 0;
  if (std::ranges::max(expectation.powers) > 1) face = 0;
  for (AxisSet widened = face; widened != 0; widened = (widened - 1) & face)
    chooser.try_face(expectation.powers, widened);

  std::vector<Term> others{divided, growing};
  const Grid choices(Shape(expectation.powers.size(), 3));
  for (int choice = 1; choice < choices.size(); ++choice) others.push_back(over_sides(choices.coordinates(choice)));
  others.insert(others.end(), surfaces.begin(), surfaces.end());
  for (const Term& term : others) chooser.try_sum({term});
  others.insert(others.begin(), expected);
  for (const Term& term : others) chooser.try_sum({term, constant});
  return chooser.best();
}

Law law_of_work(const Samples& samples, bool shrinks, double runs) {
  Chooser chooser(samples, tolerance_of_work, "", 4);
  chooser.try_sum({shrinks ? divided : constant});
  chooser.try_sum({shrinks ? constant : divided});
  const int axes = samples.front().grid->axes();
  if (axes > 1) chooser.try_sum({divided, surfaces[axes == 3 ? 0 : 1]});
  chooser.try_sum({divided, constant});
  for (const Term& term : surfaces) chooser.try_sum({term});
  if (chooser.best().error <= noise_of_work || runs * samples.back().value < least_growing_work) return chooser.best();
  chooser.try_sum({growing});
  chooser.try_sum({growing, constant});
  return chooser.best();
}

}  // namespace overlapsim::recorded
