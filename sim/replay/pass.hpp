#pragma once

#include "kernel/kernel.hpp"
#include "replay/plan.hpp"
#include "replay/replay.hpp"
#include "replay/shortcuts/folding.hpp"

namespace overlapsim {

struct PassOptions {
  /// Only a process's first pass can run on SimGrid's clock.
  void (Kernel::*drive)(Kernel::Listener&) = &Kernel::run_aside;
  bool may_give_up_for_slice = false;
  int cut_after = none;  ///< The steps are extrapolated once so many cycles have ended, whatever their pace.
};

/// One go through the graph, with one folding.
struct Pass {
  enum class End { finished, wants_slice, wants_all_ranks };

  End end = End::finished;
  Outcome outcome{};
  int cut_after = none;  ///< `none` if no steps were extrapolated.
};

Pass run_pass(const Setup& setup, const Plan& plan, const Folding& folding, const ReplayOptions& options,
              const PassOptions& pass_options);

}  // namespace overlapsim
