#include "schedules/split.hpp"

namespace overlapsim {

int ranks_to_split(const JobSize& job) {
  if (job.offered_ranks() == 0) refuse("schedule: add \"split\", or give job.nodes to have it chosen");
  return job.offered_ranks();
}

std::vector<Shape> factorings(int count, int axes) {
  if (axes == 1) return {{count}};
  std::vector<Shape> found;
  for (const int last : divisors(count)) {
    for (Shape& shape : factorings(count / last, axes - 1)) {
      shape.push_back(last);
      found.push_back(std::move(shape));
    }
  }
  return found;
}

Scaling scaling_by_split(const Shape& split, const Edit& open_split) {
  if (split.empty()) return {};
  return {"split", volume(split), {open_split}};
}

}  // namespace overlapsim
