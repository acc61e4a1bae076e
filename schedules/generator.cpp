#include "schedules/generator.hpp"

#include <array>

#include "base/limits.hpp"

namespace overlapsim {

int JobSize::offered_ranks() const {
  if (ranks > 0) return ranks;
  if (ranks_in_shape > limits::ranks)
    refuse("job.shape: its {:.0f} ranks are past the limit of {}", ranks_in_shape, limits::ranks);
  return static_cast<int>(ranks_in_shape);
}

void declare_efficiency(Form& form, Graph& graph, double realistic) {
  graph.efficiency = realistic;
  form.number("efficiency", graph.efficiency, 1e-9, 1, "The share of core_speed at which the code's flops run")
      .in_doubt(3);
}

void declare_alltoall(Form& form, Algorithm& algorithm) {
  form.choice("alltoall", algorithm, algorithms_of(CollectiveOp::alltoall), "The algorithm of the transposes");
}

Alternatives alltoall_alternatives() {
  return values_of("alltoall", std::array{"direct", "pairwise", "bruck", "torus"});
}

}  // namespace overlapsim
