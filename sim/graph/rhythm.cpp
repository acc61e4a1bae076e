#include "graph/rhythm.hpp"

#include <cstdint>
#include <numeric>
#include <set>

#include "base/limits.hpp"
#include "graph/graph.hpp"

namespace overlapsim {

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
