#include "machine/tenancy.hpp"

#include <algorithm>

#include "base/draw.hpp"

namespace overlapsim {

Tenancy::Tenancy(const NetworkSpec& network, const Job& job) {
  if (!has_switches(network.topology)) return;
  seed = job.allocation_seed;
  switch_span = network.topology == TopologyKind::fat_tree ? network.down.front() : network.nodes_per_router;
  const double left_to_others = 1 - job.nodes / node_count(network);
  background_load = network.background_load * left_to_others;
  // A job with holes says itself which nodes it gets.
  if (job.holes.share == 0 && job.holes.at.empty()) scatter = std::min(network.scatter, left_to_others);
  if (seed) return;
  // A divisor keeps the switches alike in jobs of the usual sizes.
  const std::vector<int> shares = divisors(switch_span);
  const int kept = *std::lower_bound(shares.begin(), shares.end(), switch_span * (1 - scatter) * (1 - 1e-12));
  scatter = 1 - 1.0 * kept / switch_span;
  switch_span = kept;
  switches = ceil_div(job.nodes, kept);
}

NetworkSpec Tenancy::thinned(NetworkSpec network) const {
  if (network.topology == TopologyKind::fat_tree) network.down.front() = switch_span;
  if (network.topology == TopologyKind::dragonfly) network.nodes_per_router = switch_span;
  return network;
}

/// Drawn evenly from a range round the mean, which reaches down to none or up to halfway to a full link. The
/// largest of n such draws lies (n - 1) / (n + 1) of the reach above the mean, on average.
double Tenancy::load_on(int kind, int link) const {
  const double reach = std::min(background_load, (1 - background_load) / 2);
  if (!seed) return background_load + reach * (switches - 1) / (switches + 1);
  return background_load + reach * (2 * draw({seed.value_or(0), kind, link, 2}) - 1);
}

}  // namespace overlapsim
