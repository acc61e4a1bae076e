#include "replay/shortcuts/folding.hpp"

#include <numeric>

namespace overlapsim {

NodeRanks::NodeRanks(const Setup& setup)
    : starts_(setup.topology().nodes().size() + 1), ranks_(setup.graph.ranks.size()), slots_(ranks_.size()) {
  for (int rank = 0; rank < std::ssize(ranks_); ++rank) slots_[rank] = starts_[setup.node_of(rank) + 1]++;
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  for (int rank = 0; rank < std::ssize(ranks_); ++rank) ranks_[starts_[setup.node_of(rank)] + slots_[rank]] = rank;
}

double Folds::copies() const {
  double copies = row_length * (slice ? slice->copies() : 1);
  for (const Shift& shift : shifts) copies *= shift.order();
  return copies;
}

Folding::Folding(const Setup& setup, Folds folds)
    : copies_(folds.copies()),
      row_length_(folds.row_length),
      shifts_(std::move(folds.shifts)),
      slice_(folds.slice),
      node_of_(setup.placement.node_of) {
  if (!shifts_.empty() || slice_) {
    on_node_.emplace(setup);
    first_like_.resize(setup.topology().nodes().size());
    std::iota(first_like_.begin(), first_like_.end(), 0);
    for (int& node : first_like_) {
      for (const Shift& shift : shifts_) node -= shift.cell(node) * shift.step;
      if (slice_ && node < slice_->all_nodes) node = slice_->first_like(node);
    }
  }
  const int ranks = setup.graph.ranks.size();
  for (int rank = 0; rank < ranks; rank += row_length_) {
    if (first_like(setup.node_of(rank)) != setup.node_of(rank)) continue;
    representatives_.push_back(Representative{size()});
    ranks_.push_back(rank);
  }
  if (size() == ranks) return;
  by_rank_.resize(ranks);
  for (const Representative who : representatives_) std::fill_n(by_rank_.begin() + rank(who), row_length_, who);
  for (int rank = 0; on_node_ && rank < ranks; ++rank)
    by_rank_[rank] = by_rank_[on_node_->counterpart(rank, first_like(setup.node_of(rank)))];
}

double Folding::copies_within(int span) const {
  double copies = 1;
  for (const Shift& shift : shifts_) copies *= shift.span <= span ? shift.order() : 1;
  return copies;
}

}  // namespace overlapsim
