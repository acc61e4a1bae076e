#include "schedules/generator.hpp"

#include <fmt/format.h>

namespace overlapsim {

void declare_efficiency(Form& form, Graph& graph, double realistic) {
  graph.efficiency = realistic;
  form.number("efficiency", graph.efficiency, 1e-9, 1, "The share of core_speed at which the code's flops run");
}

void declare_alltoall(Form& form, Algorithm& algorithm) {
  form.choice("alltoall", algorithm, algorithms_of(CollectiveOp::alltoall), "The algorithm of the transposes");
}

Knob knob(const std::string& key, const std::vector<std::string>& values) {
  Knob alternatives;
  for (const std::string& value : values) alternatives.push_back({fmt::format("schedule.{}={}", key, value)});
  return alternatives;
}

Knob split_knob(const std::vector<Shape>& splits) {
  Knob alternatives;
  for (const Shape& split : splits) alternatives.push_back({"schedule.split=" + list_text(split)});
  return alternatives;
}

Knob alltoall_knob() { return knob("alltoall", {"direct", "pairwise", "bruck", "torus"}); }

std::string list_text(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ",")); }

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

int ranks_to_split(const JobSize& job) {
  if (job.ranks == 0) refuse("schedule: add \"split\", or give job.nodes to have it chosen");
  return job.ranks;
}

}  // namespace overlapsim
