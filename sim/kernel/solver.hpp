#pragma once

#include <memory>
#include <span>

namespace overlapsim {

/// SimGrid's max-min solver, on one small problem at a time. It needs a running Engine.
class MaxMinSolver {
 public:
  struct Term {
    int variable;
    double weight;
  };

  MaxMinSolver();
  ~MaxMinSolver();

  /// Starts a problem with a variable for each bound. Variables are numbered from 0.
  void reset(std::span<const double> bounds);

  /// The weighted sum of the terms' rates may not pass `capacity`.
  void constrain(std::span<const Term> terms, double capacity);

  /// Fills in the fair rate of every variable.
  void solve(std::span<double> rates);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace overlapsim
