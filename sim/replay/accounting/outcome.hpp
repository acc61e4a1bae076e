#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "collectives/correction.hpp"
#include "graph/task.hpp"

namespace overlapsim {

/// Seconds of a run, as the mean over all ranks and their threads.
struct TimeParts {
  // These four add up to the run's time.
  double compute = 0;
  double exposed = 0;               ///< The whole rank waits for communication.
  double communication_thread = 0;  ///< One thread communicates while others compute.
  double idle = 0;

  double hidden = 0;      ///< Communication goes on behind compute.
  double stalled = 0;     ///< A transfer could leave, but for a call from this rank.
  double in_mpi = 0;      ///< The master is in a call.
  double writing = 0;     ///< The part of `exposed` in which a write or a GPU's copy of the rank's own is under way.
  double in_kernels = 0;  ///< The part of `compute` in which a kernel runs.
  double crowded = 0;     ///< The sum of what sharing links costs its halos, in a sample that may suffer from it.

  double waiting_for_messages() const { return exposed - writing; }
};

struct StageOutcome {
  std::string name;
  bool communicates = false;
  std::set<std::string> algorithms;  ///< That its collectives ran.
  Correction correction;             ///< The most doubtful of theirs.
  bool has_rounds_in_step = false;
  double time = 0;  ///< From its tasks' starts to their ends, as the mean over the ranks that have any.
  double largest_message = 0;
  double critical = 0;  ///< Its part of the critical path, if that was asked for.
};

struct LinkOutcome {
  std::string name;
  std::string kind;
  double bytes = 0;
  double use = 0;  ///< Bytes over what it could have carried in the run's time.
};

/// Some threads of a rank on one task. Its streams are numbered on from its working threads.
struct Span {
  const Task* task = nullptr;
  int first_thread = 0;
  int threads = 1;
  double start = 0;
  double end = 0;
  int step = 0;
  int rank = 0;
};

/// A message or a round of a collective, from leaving to arriving.
struct Transfer {
  const Task* task = nullptr;
  double bytes = 0;
  double start = 0;
  double end = 0;
  int rank = 0;
  std::vector<int> to{};  ///< Of a round among all pairs, the traced members alone. Empty for a measured time.
};

/// What a run did to save time that is not exact.
struct Approximations {
  bool has_slack_in_rates = false;
  bool samples_rounds = false;
  bool samples_ranks = false;
  bool samples_crowded_ranks = false;  ///< Only where that was asked for.
  bool slices_nodes = false;
  bool extrapolates_steps = false;
};

struct Outcome {
  double time = 0;
  TimeParts parts;
  std::optional<double> imbalance;  ///< The part of `parts.exposed` that is waiting for late ranks, if it is known.
  double messages = 0;
  double bytes = 0;
  double mean_hops = 0;
  int simulated_ranks = 0;
  int simulated_steps = 0;
  Approximations approximations;
  std::vector<StageOutcome> stages;
  std::vector<LinkOutcome> busiest_links;  ///< One of each kind that carried anything, the busiest first.

  // On request.
  std::vector<std::vector<double>> torus_use;  ///< By axis and node: the busier of its two links.
  std::vector<int> traced_ranks;
  std::vector<Span> spans;
  std::vector<Transfer> transfers;
};

}  // namespace overlapsim
