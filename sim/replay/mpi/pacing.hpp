#pragma once

#include "replay/plan.hpp"

namespace overlapsim {

/// How the members of a team go through a stage.
enum class Pace {
  in_step,     ///< From the last arrival on, each round is one flow.
  by_messages  ///< Each member goes on as its own messages complete.
};

/// Has stages go by messages wherever that takes no more than some seconds. It looks at the job alone, so that folding
/// cannot change the choice.
class Pacing {
 public:
  Pacing(const Setup& setup, const Plan& plan);

  Pace of(const Lowering::Kind& kind, const Stage& stage) const;

  /// Of all collectives, ranks and steps.
  double messages() const { return dense_messages_ + sparse_messages_ + listed_messages_; }

 private:
  const Setup& setup_;
  bool is_disturbed_;
  double listed_messages_ = 0;
  double dense_messages_ = 0;  ///< Of the whole run, before folding.
  double sparse_messages_ = 0;
};

}  // namespace overlapsim
