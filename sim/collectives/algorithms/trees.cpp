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

/// A member passes one piece on while it receives the next.
template <class Passing, class Tree>
Stage in_pieces(const Order& order, const Tree& tree, int depth) {
  const int pieces =
      order.segment > 0 ? static_cast<int>(std::clamp(std::ceil(order.bytes / order.segment), 1.0, most_segments)) : 1;
  const double piece = order.bytes / pieces;
  const auto round = [=](int index) {
    return Round{Passing{tree, std::max(0, index - pieces + 1), std::min(index, depth - 1)}, piece};
  };
  const int rounds = depth + pieces - 1;
  const auto active_rounds = [=](int place) {
    const int own = tree.depth_of(place);
    return std::pair(std::max(0, own - 1), std::min(rounds, own + pieces));
  };
  return {.rounds = rounds, .round = round, .sends = 1.0 * pieces, .is_tree = true, .active_rounds = active_rounds};
}

}  // namespace

/// ceil(log_k p) (L + (k - 1) m b).
Stages tree_bcast(const Order& order, int radix) { return knomial_tree(order, radix, false, false); }
Stages tree_reduce(const Order& order, int radix) { return knomial_tree(order, radix, true, false, true); }

/// ceil(log_k p) L + (p - 1) m b, for m a rank.
Stages tree_scatter(const Order& order, int radix) { return knomial_tree(order, radix, false, true); }
Stages tree_gather(const Order& order, int radix) { return knomial_tree(order, radix, true, true); }

/// (depth + n - 1) (L + fanout x m b / n) for n pieces.
Stages relay_bcast(const Order& order, int fanout, int widest) {
  const LayeredTree tree{order.size, fanout, widest};
  return {in_pieces<Relay>(order, tree, tree.depth_of(order.size - 1))};
}

/// (depth + n - 1) (L + m b / n), where the depth is half the sum of the box's sides. Each link carries the data once.
Stages torus_bcast(const Order& order) {
  int depth = 0;
  for (const int side : order.box) depth += side / 2;
  Stage stage = in_pieces<BoxRelay>(order, BoxTree{std::make_shared<const Grid>(order.box)}, depth);
  stage.level = Level::box;
  return {stage};
}

/// Half the message goes down each side of a binary tree, the odd places and the even. Neighbours then swap halves.
Stages split_tree_bcast(const Order& order) {
  Stage swap = listed({{Neighbours{order.size, 1, /*spares_root=*/true}, order.bytes / 2}}, Symmetry::none);
  swap.is_tree = true;
  return relay_bcast({order.size, order.bytes / 2, order.segment}, 2, order.size) + Stages{swap};
}

}  // namespace overlapsim::flat
