#pragma once

#include <optional>
#include <vector>

#include "machine/cores.hpp"
#include "replay/hardware/resources.hpp"

namespace overlapsim {

/// Finds the caches and the memory that a loop's threads draw on.
class MemoryPaths {
 public:
  struct Path {
    std::vector<Use> uses;  ///< For each byte of one thread.
    double thread_rate = unlimited;
  };

  MemoryPaths(Context& context, Resources& resources);

  /// Of the rank's `threads` from `first_thread` on, of which so many are `busy`. It holds until the next call.
  const Path& path(const Call& call, int first_thread, int threads, double busy);

  double span_factor(Representative who) const { return cores_.span_factor(slot_of(who)); }

 private:
  int slot_of(Representative who) const { return on_node_ ? on_node_->slot(context_.folding.rank(who)) : 0; }
  double demand_on(const CacheSpec& cache, const Call& call) const;

  Context& context_;
  Resources& resources_;
  const NodeSpec& node_;
  Cores cores_;
  std::optional<NodeRanks> on_node_;  ///< Only where it matters which cores a rank has.
  std::vector<double> largest_set_;   ///< By program.
  bool has_other_draws_;              ///< Messages and writes draw on the node's memory as a whole.
  Path path_;
};

}  // namespace overlapsim
