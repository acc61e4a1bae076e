#pragma once

#include <deque>
#include <vector>

#include "graph/graph.hpp"

namespace overlapsim {

/// Gives a rank's sends their NICs for GOAL, where sends on one NIC take turns. Two share a NIC only if the program
/// makes sure that the first has arrived before the second is posted, until GOAL's NICs run out.
class NicDealer {
 public:
  NicDealer(const Program& program, double eager_limit) : program_(program), eager_limit_(eager_limit) {}

  /// For each task, its NIC in this step, or `none`. The steps must come in order.
  std::vector<int> deal(int step);

  /// Whether a send has had to take a NIC that an earlier one may still hold.
  bool has_run_out() const { return has_run_out_; }

 private:
  int take(std::vector<int>& free);

  const Program& program_;
  double eager_limit_;
  std::vector<int> free_after_step_;
  std::deque<int> eager_;  ///< The NICs of eager sends, the oldest first.
  long opened_ = 0;
  bool has_run_out_ = false;
};

}  // namespace overlapsim
