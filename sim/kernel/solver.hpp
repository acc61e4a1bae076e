#pragma once

#include <memory>
#include <span>

#include "kernel/filling.hpp"

namespace overlapsim {

/// SimGrid's max-min solver, on one problem at a time. It needs a running Engine.
class MaxMinSolver {
 public:
  MaxMinSolver();
  ~MaxMinSolver();

  /// SimGrid's time grows with the square of the size, so a large problem is filled with a heap instead.
  void solve(const FairShares& problem, std::span<double> rates);
  void solve_with_simgrid(const FairShares& problem, std::span<double> rates);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace overlapsim
