#include "replay/capacity.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "replay/mpi/lockstep.hpp"
#include "replay/mpi/pacing.hpp"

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

/// Messages of a rank's collectives in one step.
struct CollectiveWork {
  double routed = 0;  ///< One by one, for rounds in step.
  double sent = 0;
  double open = 0;  ///< At one time.

  void add(const Lowering::Kind& kind, const Pacing& pacing, const Folding& folding, bool may_sample) {
    for (const CollectivePlan& plan : kind.plans) {
      for (const Stage& stage : plan.stages) {
        const double sends = stage.sends * stage.share_of_members / std::ssize(kind.plans);
        if (pacing.of(kind, stage) == Pace::by_messages) {
          sent += sends;
          open = std::max(open, sends / stage.rounds);
        } else if (stage.symmetry != Symmetry::any && !(may_sample && is_sampled(stage, folding))) {
          routed += sends;
        }
      }
    }
  }
};

}  // namespace

void check_capacity(const Setup& setup, const Plan& plan, const Folding& folding, double memory_budget,
                    bool may_sample) {
  const std::vector<int> ranks = ranks_by_program(setup.graph);
  const Pacing pacing(setup, plan);
  double bytes = 0;
  double routed = 0;
  double sent = 0;
  auto entry = plan.entries.begin();
  for (std::size_t index = 0; index < ranks.size(); ++index) {
    const Program& program = setup.graph.programs[index];
    const double simulated = ranks[index] / folding.copies();
    CollectiveWork work;
    for (const auto end = entry + std::ssize(program); entry != end; ++entry) {
      if (entry->collective != nullptr) work.add(*entry->collective, pacing, folding, may_sample);
    }
    bytes += simulated *
             (rank_bytes + thread_bytes * plan.pinned_threads + 1.0 * sizeof(int) * plan.programs[index].counters +
              open_message_bytes * std::max(open_messages(program), work.open));
    routed += simulated * work.routed;
    sent += simulated * work.sent;
  }
  if (setup.job.collectives == CollectiveModel::messages && sent > limits::collective_messages) {
    refuse(
        "job.collectives: as messages, a step's collectives have {:.2g} to simulate, past the limit of {:.2g}: leave "
        "the key out, or use fewer ranks",
        sent, limits::collective_messages);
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
