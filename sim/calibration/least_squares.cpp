#include "calibration/least_squares.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/Dense>
#include <unsupported/Eigen/NonLinearOptimization>

namespace overlapsim {
namespace {

constexpr double difference_step = 1e-4;
constexpr double least_error = 0.01;

/// A faint pull toward the start, so that what the data leave open stays where it was.
constexpr double pull = 1e-5;

struct Problem {
  int unknowns;
  int residuals;
  const ResidualsAt& residuals_at;

  int values() const { return residuals + unknowns; }

  int operator()(const Eigen::VectorXd& point, Eigen::VectorXd& errors) const {
    const Numbers found = residuals_at({Numbers(point.begin(), point.end())}).front();
    for (int row = 0; row < residuals; ++row) errors[row] = found.empty() ? 1e3 : found[row];
    errors.tail(unknowns) = pull * point;
    return 0;
  }

  int df(const Eigen::VectorXd& point, Eigen::MatrixXd& slopes) const {
    std::vector<Numbers> points(unknowns + 1, Numbers(point.begin(), point.end()));
    for (int unknown = 0; unknown < unknowns; ++unknown) points[unknown][unknown] -= difference_step;
    const std::vector<Numbers> found = residuals_at(points);
    slopes.setZero();
    for (int unknown = 0; unknown < unknowns; ++unknown) {
      for (std::size_t row = 0; row < std::min(found[unknown].size(), found.back().size()); ++row) {
        slopes(static_cast<int>(row), unknown) = (found.back()[row] - found[unknown][row]) / difference_step;
      }
      slopes(residuals + unknown, unknown) = pull;
    }
    return 0;
  }
};

}  // namespace

Solution least_squares(int unknowns, int residuals, const ResidualsAt& residuals_at) {
  Problem problem{unknowns, residuals, residuals_at};
  Eigen::VectorXd point = Eigen::VectorXd::Zero(unknowns);
  Eigen::LevenbergMarquardt<Problem> solver(problem);
  solver.useExternalScaling = true;
  solver.diag.setOnes(unknowns);
  solver.parameters.factor = 1;
  solver.parameters.ftol = solver.parameters.xtol = 1e-6;
  solver.parameters.maxfev = 60;
  solver.minimize(point);

  Eigen::MatrixXd slopes(problem.values(), unknowns);
  problem.df(point, slopes);
  const double error = std::max(least_error, solver.fnorm / std::sqrt(std::max(1, residuals - unknowns)));
  const Eigen::MatrixXd normal = slopes.transpose().lazyProduct(slopes);
  Solution solution{Numbers(point.begin(), point.end()), {}};
  for (int unknown = 0; unknown < unknowns; ++unknown) {
    const Eigen::VectorXd column = normal.ldlt().solve(Eigen::VectorXd::Unit(unknowns, unknown));
    solution.spread.push_back(error * std::sqrt(std::abs(column[unknown])));
  }
  return solution;
}

}  // namespace overlapsim
