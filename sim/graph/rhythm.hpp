#pragma once

#include <utility>
#include <vector>

#include "base/grid.hpp"

namespace overlapsim {

struct Graph;

/// The steps in which a task runs: those where step % every == phase.
struct Rhythm {
  int every = 1;
  int phase = 0;

  bool runs_in(int step) const { return every == 1 || step % every == phase; }
  int runs_within(int steps) const { return steps > phase ? ceil_div(steps - phase, every) : 0; }
  /// `step` itself, if it runs there.
  int next_run(int step) const { return step + modulo(phase - step, every); }

  bool operator<(const Rhythm& other) const { return std::pair(every, phase) < std::pair(other.every, other.phase); }
};

/// Those of the tasks that leave out some steps, each once, the most frequent first.
std::vector<Rhythm> rhythms_of(const Graph& graph);

/// The steps after which the same tasks run again; past the limit on steps, some larger number.
double cycle_of(const Graph& graph);

}  // namespace overlapsim
