// Collectives with a root. L is a message's latency, b the time of a byte, and k the radix.

#include <algorithm>
#include <cmath>

#include "collectives/algorithms/flat.hpp"

namespace overlapsim::flat {
namespace {

/// Past so many pieces, they grow instead. More would only hide a share of the tree's depth that is small already.
constexpr double most_segments = 1 << 20;

/// Downward the farthest children come first, and upward the nearest.
Stages knomial_tree(const Order& order, int radix, bool is_upward, bool goes_by_subtree, bool reduces = false) {
  std::vector<Round> rounds;
  for (long distance = 1; distance < order.size; distance *= radix) {
    const TreeLevel level{order.size, static_cast<int>(distance), radix, is_upward, goes_by_subtree};
    rounds.push_back({level, order.bytes * (goes_by_subtree ? level.distance : 1), reduces});
  }
  if (!is_upward) std::reverse(rounds.begin(), rounds.end());
  Stage stage = listed(rounds, Symmetry::none);
  stage.is_tree = true;
  stage.sends = 1;
  return {stage};
}

}  // namespace

/// ceil(log_k p) (L + (k - 1) m b).
Stages tree_bcast(const Order& order, int radix) { return knomial_tree(order, radix, false, false); }
Stages tree_reduce(const Order& order, int radix) { return knomial_tree(order, radix, true, false, true); }

/// ceil(log_k p) L + (p - 1) m b, for m a rank.
Stages tree_scatter(const Order& order, int radix) { return knomial_tree(order, radix, false, true); }
Stages tree_gather(const Order& order, int radix) { return knomial_tree(order, radix, true, true); }

/// (depth + n - 1) (L + fanout x m b / n) for n pieces: a member passes one on while it receives the next.
Stages relay_bcast(const Order& order, int fanout, int widest) {
  const LayeredTree tree{order.size, fanout, widest};
  const int depth = tree.layer_of(order.size - 1).depth;
  const int pieces =
      order.segment > 0 ? static_cast<int>(std::clamp(std::ceil(order.bytes / order.segment), 1.0, most_segments)) : 1;
  const auto round = [=](int index) {
    return Round{Relay{tree, std::max(0, index - pieces + 1), std::min(index, depth - 1)}, order.bytes / pieces};
  };
  const int rounds = depth + pieces - 1;
  const auto active_rounds = [=](int place) {
    const int own = tree.layer_of(place).depth;
    return std::pair(std::max(0, own - 1), std::min(rounds, own + pieces));
  };
  return {{.rounds = rounds, .round = round, .sends = 1.0 * pieces, .is_tree = true, .active_rounds = active_rounds}};
}

/// Half the message goes down each side of a binary tree, the odd places and the even. Neighbours then swap halves.
Stages split_tree_bcast(const Order& order) {
  Stage swap = listed({{Neighbours{order.size, 1, /*spares_root=*/true}, order.bytes / 2}}, Symmetry::none);
  swap.is_tree = true;
  return relay_bcast({order.size, order.bytes / 2, order.segment}, 2, order.size) + Stages{swap};
}

}  // namespace overlapsim::flat
