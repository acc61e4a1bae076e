#pragma once

#include <algorithm>
#include <tuple>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "base/grid.hpp"

namespace overlapsim {

struct Graph;

/// The steps in which a task runs. A step is marked if step % every is one of the phases.
struct Rhythm {
  int every = 1;
  boost::container::small_vector<int, 1> phases{0};  ///< In rising order.
  bool skips_marked = false;                         ///< Or else it runs in the marked steps alone.

  bool is_constant() const { return every == 1 && !skips_marked; }
  bool runs_in(int step) const {
    return is_constant() || std::binary_search(phases.begin(), phases.end(), step % every) != skips_marked;
  }
  int marked_within(int steps) const;
  int runs_within(int steps) const { return skips_marked ? steps - marked_within(steps) : marked_within(steps); }
  double share_of_steps() const { return 1.0 * runs_within(every) / every; }
  /// `step` itself, if it is marked.
  int next_marked(int step) const;
  /// Whether it plainly runs in all the steps that `other` does.
  bool covers(const Rhythm& other) const;

  bool operator==(const Rhythm& other) const = default;
  bool operator<(const Rhythm& other) const {
    return std::tie(every, phases, skips_marked) < std::tie(other.every, other.phases, other.skips_marked);
  }
};

/// Those of the tasks that leave out some steps, each once, the shortest period first.
std::vector<Rhythm> rhythms_of(const Graph& graph);

/// The steps after which the same tasks run again; past the limit on steps, some larger number.
double cycle_of(const Graph& graph);

}  // namespace overlapsim
