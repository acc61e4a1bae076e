#include "calibration/least_squares.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/Dense>
#include <unsupported/Eigen/NonLinearOptimization>

namespace overlapsim {
namespace {

constexpr double least_error = 0.01;

/// What a residual is taken to be good to, where it is weighed against a prior.
constexpr double error_beside_priors = 0.04;

/// A faint pull toward the start, so that what the data leave open stays where it was.
constexpr double faint_pull = 1e-5;

struct Problem {
  Eigen::VectorXd pulls;
  int residuals;
  const ResidualsAt& residuals_at;
  double difference_step;
  // Runs are dear, so the last are kept.
  Eigen::VectorXd last_point{};
  Numbers last_residuals{};
  Eigen::MatrixXd last_slopes{};

  int unknowns() const { return static_cast<int>(pulls.size()); }
  int values() const { return residuals + unknowns(); }

  const Numbers& residuals_of(const Eigen::VectorXd& point) {
    if (last_point.size() == 0 || last_point != point)
      last_residuals = residuals_at({Numbers(point.begin(), point.end())}).front();
    last_point = point;
    return last_residuals;
  }

  int operator()(const Eigen::VectorXd& point, Eigen::VectorXd& errors) {
    const Numbers& found = residuals_of(point);
    for (int row = 0; row < residuals; ++row) errors[row] = found.empty() ? 1e3 : found[row];
    errors.tail(unknowns()) = pulls.cwiseProduct(point);
    return 0;
  }

  int df(const Eigen::VectorXd& point, Eigen::MatrixXd& slopes) {
    const Numbers& here = residuals_of(point);
    std::vector<Numbers> points(unknowns(), Numbers(point.begin(), point.end()));
    for (int unknown = 0; unknown < unknowns(); ++unknown) points[unknown][unknown] -= difference_step;
    const std::vector<Numbers> found = residuals_at(points);
    slopes.setZero();
    for (int unknown = 0; unknown < unknowns(); ++unknown) {
      for (std::size_t row = 0; row < std::min(found[unknown].size(), here.size()); ++row)
        slopes(static_cast<int>(row), unknown) = (here[row] - found[unknown][row]) / difference_step;
      slopes(residuals + unknown, unknown) = pulls[unknown];
    }
    last_slopes = slopes;
    return 0;
  }
};

}  // namespace

Solution least_squares(const Numbers& priors, int residuals, const ResidualsAt& residuals_at) {
  const int unknowns = static_cast<int>(priors.size());
  const bool is_rough = std::ranges::any_of(priors, [](double prior) { return prior > 0; });
  Problem problem{Eigen::VectorXd(unknowns), residuals, residuals_at, is_rough ? 0.05 : 1e-4};
  for (int unknown = 0; unknown < unknowns; ++unknown)
    problem.pulls[unknown] = priors[unknown] > 0 ? error_beside_priors / priors[unknown] : faint_pull;
  Eigen::VectorXd point = Eigen::VectorXd::Zero(unknowns);
  Eigen::LevenbergMarquardt<Problem> solver(problem);
  solver.useExternalScaling = true;
  solver.diag.setOnes(unknowns);
  solver.parameters.factor = 1;
  solver.parameters.ftol = is_rough ? 0.01 : 1e-6;
  solver.parameters.xtol = is_rough ? 0.003 : 1e-6;
  solver.parameters.maxfev = is_rough ? 14 : 60;
  solver.minimize(point);

  const double error = std::max(is_rough ? error_beside_priors : least_error,
                                solver.fnorm / std::sqrt(std::max(1, is_rough ? residuals : residuals - unknowns)));
  const Eigen::MatrixXd normal = problem.last_slopes.transpose().lazyProduct(problem.last_slopes);
  Solution solution{Numbers(point.begin(), point.end()), {}};
  for (int unknown = 0; unknown < unknowns; ++unknown) {
    const Eigen::VectorXd column = normal.ldlt().solve(Eigen::VectorXd::Unit(unknowns, unknown));
    solution.spread.push_back(error * std::sqrt(std::abs(column[unknown])));
  }
  return solution;
}

}  // namespace overlapsim
