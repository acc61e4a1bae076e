#include "replay/shortcuts/folding.hpp"

#include <numeric>

namespace overlapsim {

NodeRanks::NodeRanks(const Setup& setup)
    : starts_(setup.topology().nodes().size() + 1), ranks_(setup.graph.ranks.size()), slots_(ranks_.size()) {
  for (int rank = 0; rank < std::ssize(ranks_); ++rank) slots_[rank] = starts_[setup.node_of(rank) + 1]++;
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  for (int rank = 0; rank < std::ssize(ranks_); ++rank) ranks_[starts_[setup.node_of(rank)] + slots_[rank]] = rank;
}

Folding::Folding(const Setup& setup, std::vector<Shift> shifts)
    : shifts_(std::move(shifts)), node_of_(setup.placement.node_of) {
  const int ranks = setup.graph.ranks.size();
  for (int rank = 0; rank < ranks; ++rank) {
    if (first_like(setup.node_of(rank)) != setup.node_of(rank)) continue;
    representatives_.push_back(Representative{size()});
    ranks_.push_back(rank);
  }
  if (shifts_.empty()) return;
  for (const Shift& shift : shifts_) copies_ *= shift.order();
  const NodeRanks& on_node = on_node_.emplace(setup);
  by_rank_.resize(ranks);
  for (const Representative who : representatives_) by_rank_[rank(who)] = who;
  for (int rank = 0; rank < ranks; ++rank)
    by_rank_[rank] = by_rank_[on_node.counterpart(rank, first_like(setup.node_of(rank)))];
}

double Folding::copies_within(int span) const {
  double copies = 1;
  for (const Shift& shift : shifts_) copies *= shift.span <= span ? shift.order() : 1;
  return copies;
}

}  // namespace overlapsim
