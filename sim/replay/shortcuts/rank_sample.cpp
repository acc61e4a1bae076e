#include "replay/shortcuts/rank_sample.hpp"

#include <algorithm>

#include "graph/workload.hpp"
#include "replay/shortcuts/folding.hpp"

namespace overlapsim {
namespace {

constexpr double least_sampled_ranks = 2048;

/// The share of a step that one shift may take off.
constexpr double most_loss = 0.01;

/// The slowest of n nodes is all but sure to be within 3 / n of the greatest spread. This many for each unit of spread
/// keep that to 0.5%.
constexpr double nodes_for_spread = 600;

/// How many places the shift moves the first rank, along the axis of the ranks' grid where that is most.
int reach_of(Shift shift, const Setup& setup, const NodeRanks& on_node) {
  const Grid& ranks = setup.graph.ranks;
  const int moved = on_node.counterpart(0, shift.apply(setup.node_of(0)));
  int reach = 0;
  for (int axis = 0; axis < ranks.axes(); ++axis) {
    const int place = ranks.coordinate(moved, axis);
    reach = std::max(reach, std::min(place, ranks.extent(axis) - place));
  }
  return reach;
}

}  // namespace

bool can_sample_ranks(const Noise& noise) { return noise.varies_by_rank() && noise.detour_length == 0; }

double least_noisy_period(const Noise& noise) { return (noise.jitter + noise.node_spread) / most_loss - 1; }

double least_noisy_ranks(const Job& job) {
  return std::max(least_sampled_ranks, nodes_for_spread * job.noise.node_spread * job.ranks_per_node);
}

std::vector<Shift> sample_ranks(const Setup& setup, std::vector<Shift> symmetries, double task_runs) {
  const double least_period = least_noisy_period(setup.job.noise);
  const double most_copies = setup.graph.ranks.size() / least_noisy_ranks(setup.job);
  const double wanted_copies = count_task_runs(setup.graph) / task_runs;

  // The longest period is shortened first, which keeps the sample compact.
  std::vector<int> periods;
  std::vector<int> reaches;
  const NodeRanks on_node(setup);
  for (const Shift& shift : symmetries) {
    periods.push_back(shift.order());
    reaches.push_back(reach_of(shift, setup, on_node));
  }
  for (double copies = 1; copies < wanted_copies;) {
    int chosen = none;
    int shorter = 0;
    for (int index = 0; index < std::ssize(periods); ++index) {
      const std::vector<int> choices = divisors(symmetries[index].order());
      const auto present = std::find(choices.begin(), choices.end(), periods[index]);
      if (present == choices.begin()) continue;
      const int next = *std::prev(present);
      if (next * reaches[index] < least_period || copies * periods[index] / next > most_copies) continue;
      if (chosen != none && periods[index] * reaches[index] <= periods[chosen] * reaches[chosen]) continue;
      chosen = index;
      shorter = next;
    }
    if (chosen == none) break;
    copies *= 1.0 * std::exchange(periods[chosen], shorter) / shorter;
  }
  for (std::size_t index = 0; index < periods.size(); ++index) symmetries[index].step *= periods[index];
  std::erase_if(symmetries, [](const Shift& shift) { return shift.order() == 1; });
  return symmetries;
}

}  // namespace overlapsim
