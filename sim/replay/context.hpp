#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "kernel/kernel.hpp"
#include "replay/accounting/recorder.hpp"
#include "replay/accounting/tally.hpp"
#include "replay/plan.hpp"
#include "replay/shortcuts/folding.hpp"

namespace overlapsim {

/// What a timer or a flow stands for.
enum class Signal : std::uint8_t {
  run_starts,
  run_ends,
  poll,
  send_is_posted,
  message_leaves,
  message_moves,
  message_arrives,
  receive_completes,
  member_enters,
  member_posts,
  member_sends,
  member_has_worked,
  wave_is_due,
  wave_has_moved,
  round_starts,
  round_moves,
  round_has_moved,
  round_is_relayed,
  round_ends,
  write_moves,
  write_ends,
  launch_ends,
  gpu_work_starts,
  kernels_end,
  copy_ends,
  sync_ends
};

inline Token token(Signal signal, int subject, std::uint32_t version = 0) {
  return {subject, static_cast<std::uint32_t>(signal), version};
}

/// Versions go round, as a token has 24 bits for them.
inline std::uint32_t next_version(std::uint32_t version) { return (version + 1) & ((1U << 24U) - 1); }

/// A task as one representative runs it in one step.
struct Call {
  Representative who = Representative::nobody;
  int task = none;
  int step = 0;
  int cause = none;   ///< The recorder's event that set it off.
  int member = none;  ///< Of a message of a collective: whose it is.
};

/// What the parts of a replay share. They call no one back: what completes goes on a list.
struct Context {
  Context(const Setup& setup, const Plan& plan, const Folding& folding, const Recording& recording)
      : setup(setup),
        plan(plan),
        folding(folding),
        recorder(recording, folding),
        largest_message(setup.graph.stages.size()) {
    tally.stage_time.resize(setup.graph.stages.size());
  }

  double now() const { return kernel.now(); }
  const Task& task(const Call& call) const { return plan.task(call.task); }
  template <class Kind>
  const Kind& action(const Call& call) const {
    return task(call).as<Kind>();
  }
  /// With the figures of the rank that makes the call.
  template <class Kind>
  Kind own_action(const Call& call) const {
    return task(call).on<Kind>(folding.rank(call.who));
  }
  int node(Representative who) const { return setup.node_of(folding.rank(who)); }
  bool is_free(const Call& call) const { return setup.free_stage != none && task(call).stage == setup.free_stage; }
  /// By how much the code's cost and a platform's measurements stretch the times of the call.
  double slowdown(const Call& call) const {
    constexpr double next_to_nothing = 1e-6;
    if (is_free(call)) return next_to_nothing;
    const Lowering::Kind* kind = setup.platform.measured.tables.empty() || task(call).has_gpu_buffer
                                     ? nullptr
                                     : plan.entries[call.task].collective;
    return setup.message_cost() * (kind == nullptr ? 1 : kind->plan_of(folding.rank(call.who)).correction.slowdown);
  }
  /// That a thread spends to post or to complete one of the call's messages, before the slowdown. `is_eager` is asked
  /// only where it matters.
  template <class IsEager>
  double overhead(const Call& call, IsEager is_eager) const {
    if (setup.has_free_network) return 0;
    return setup.platform.mpi.overhead + (task(call).has_gpu_buffer ? setup.platform.gpu_overhead(is_eager()) : 0);
  }
  /// Whether a message of the call to that rank is within the eager limit.
  bool is_eager(const Call& call, double bytes, int destination) const {
    return setup.platform.mpi.is_eager(bytes, node(call.who) == setup.node_of(destination));
  }
  bool traces(const Call& call) const { return recorder.traces(call.who, call.step); }

  /// The event of `call` reaching a point now.
  int note_event(const Call& call) { return recorder.note_event(call.cause, task(call).stage, now()); }

  void complete(const Call& call, int event) {
    (call.member == none ? completed : completed_in_rounds).emplace_back(call).cause = event;
  }

  void note_size(const Call& call, double bytes) {
    double& largest = largest_message[task(call).stage];
    largest = std::max(largest, bytes);
  }

  const Setup& setup;
  const Plan& plan;
  const Folding& folding;
  Kernel kernel;
  Recorder recorder;
  Tally tally;
  std::vector<double> largest_message;    ///< By stage.
  std::vector<Call> completed;            ///< A compute task, or one part of an operation.
  std::vector<Call> completed_in_rounds;  ///< Sends and receives of collectives.
  bool may_approximate = false;           ///< To save minutes of work.
  bool counts_crowding = false;           ///< See `TimeParts::crowded`.
};

}  // namespace overlapsim
