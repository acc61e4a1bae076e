#include "schedules/split.hpp"

#include <algorithm>
#include <cmath>

namespace overlapsim {
namespace {

int count_zeros(const Shape& split) { return static_cast<int>(std::count(split.begin(), split.end(), 0)); }

/// What the zeros must multiply to.
int ranks_left(const Shape& open, const JobSize& job) {
  if (job.offered_ranks() == 0) refuse(R"(schedule: add a "split" without zeros, or give job.nodes to have it chosen)");
  Shape given = open;
  std::erase(given, 0);
  if (std::fmod(job.offered_ranks(), volume(given)) != 0) {
    refuse("schedule.split: {} does not divide the job's {} ranks: change job.nodes", shape_text(given),
           job.offered_ranks());
  }
  return static_cast<int>(job.offered_ranks() / volume(given));
}

Shape filled(Shape open, const Shape& numbers) {
  auto next = numbers.begin();
  for (int& extent : open) extent = extent == 0 ? *next++ : extent;
  return open;
}

}  // namespace

Field& declare_split(Form& form, Shape& split, int least_axes, int most_axes, const std::string& help) {
  return form.shape("split", split, least_axes, most_axes, help + ". A 0 is chosen, as by MPI_Dims_create", 0)
      .otherwise("chosen to fit job.nodes");
}

bool is_open(const Shape& split) { return split.empty() || count_zeros(split) > 0; }

Shape even_split(const Shape& open, const JobSize& job) {
  return filled(open, nearest_cube(ranks_left(open, job), count_zeros(open)));
}

std::vector<Shape> possible_splits(const Shape& open, const JobSize& job) {
  std::vector<Shape> splits = factorings(ranks_left(open, job), count_zeros(open));
  for (Shape& split : splits) split = filled(open, split);
  return splits;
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

Alternatives other_splits(const std::vector<Shape>& splits) {
  Alternatives alternatives;
  for (const Shape& split : splits) alternatives.push_back({.resplit = {{"split", split}}});
  return alternatives;
}

Scaling scaling_by_split(const Shape& split, const Edit& opening) {
  if (is_open(split)) return {};
  return {"split", volume(split), {opening}};
}

}  // namespace overlapsim
