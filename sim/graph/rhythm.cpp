#include "graph/rhythm.hpp"

#include <cstdint>
#include <numeric>
#include <set>

#include "base/limits.hpp"
#include "graph/graph.hpp"

namespace overlapsim {

int Rhythm::marked_within(int steps) const {
  const auto in_last_period = std::lower_bound(phases.begin(), phases.end(), steps % every) - phases.begin();
  return static_cast<int>(steps / every * std::ssize(phases) + in_last_period);
}

int Rhythm::next_marked(int step) const {
  const auto next = std::lower_bound(phases.begin(), phases.end(), step % every);
  return step + modulo((next == phases.end() ? phases.front() : *next) - step, every);
}

bool Rhythm::covers(const Rhythm& other) const {
  if (is_constant()) return true;
  if (other.skips_marked) {
    return skips_marked && every == other.every &&
           std::includes(other.phases.begin(), other.phases.end(), phases.begin(), phases.end());
  }
  return other.every % every == 0 &&
         std::all_of(other.phases.begin(), other.phases.end(), [&](int phase) { return runs_in(phase); });
}

std::vector<Rhythm> rhythms_of(const Graph& graph) {
  std::set<Rhythm> rhythms;
  for (const Program& program : graph.programs) {
    for (const Task& task : program) {
      if (task.rhythm.every > 1) rhythms.insert(task.rhythm);
    }
  }
  return {rhythms.begin(), rhythms.end()};
}

double cycle_of(const Graph& graph) {
  std::int64_t cycle = 1;
  for (const Rhythm& rhythm : rhythms_of(graph)) {
    if (cycle <= limits::steps) cycle = std::lcm<std::int64_t>(cycle, rhythm.every);
  }
  return static_cast<double>(cycle);
}

}  // namespace overlapsim
