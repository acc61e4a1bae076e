#include "replay/capacity.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "collectives/rounds.hpp"
#include "graph/groups.hpp"

namespace overlapsim {
namespace {

// The least that each takes, in bytes, with what hangs on it.
constexpr double rank_bytes = 300;
constexpr double thread_bytes = 60;
constexpr double open_message_bytes = 400;

/// The most messages of a rank that one wait covers.
double open_messages(const Program& program) {
  double most = 0;
  for (const Task& task : program) {
    const auto requests = task.waits_for();
    const auto sends =
        std::count_if(requests.begin(), requests.end(), [&](int request) { return program[request].sends(); });
    most = std::max({most, static_cast<double>(sends), task.is<Exchange>() ? 1.0 : 0.0});
  }
  return most;
}

/// One for each round that is not routed by arithmetic on the whole group.
double routed_messages(const Program& program, const Setup& setup) {
  double rounds = 0;
  for (const Task& task : program) {
    const auto* collective = task.if_is<Collective>();
    if (collective == nullptr) continue;
    const int size = group_size(setup.graph.ranks, collective->axes);
    const Algorithm algorithm = choose_algorithm(*collective, size, setup.platform.mpi);
    if (algorithm == Algorithm::pairwise || algorithm == Algorithm::ring) rounds += size - 1;
  }
  return rounds;
}

}  // namespace

void check_capacity(const Setup& setup, const Plan& plan, const Folding& folding, double memory_budget) {
  const std::vector<int> ranks = ranks_by_program(setup.graph);
  double bytes = 0;
  double routed = 0;
  for (std::size_t index = 0; index < ranks.size(); ++index) {
    const Program& program = setup.graph.programs[index];
    const double simulated = ranks[index] / folding.copies();
    bytes +=
        simulated * (rank_bytes + thread_bytes * plan.pinned_threads +
                     1.0 * sizeof(int) * plan.programs[index].counters + open_message_bytes * open_messages(program));
    routed += simulated * routed_messages(program, setup);
  }
  if (bytes > memory_budget) {
    refuse(
        "simulating {} ranks needs at least {} of memory, and this computer has {} to give: use fewer ranks, or "
        "leave out what keeps alike ranks from being folded (noise, a random map, --no-shortcuts)",
        folding.size(), quantity_text(bytes, Dimension::size, 2), quantity_text(memory_budget, Dimension::size, 2));
  }
  if (routed > limits::routed_messages) {
    refuse(
        "the pairwise and ring collectives of one step have {:.2g} messages to simulate, past the limit of {:.2g}: use "
        "another algorithm or smaller groups",
        routed, limits::routed_messages);
  }
}

}  // namespace overlapsim
