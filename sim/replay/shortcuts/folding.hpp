#pragma once

#include <optional>
#include <span>
#include <vector>

#include "replay/setup.hpp"
#include "replay/shortcuts/representative.hpp"

namespace overlapsim {

/// The ranks of each node, in rising order.
class NodeRanks {
 public:
  explicit NodeRanks(const Setup& setup);

  int count(int node) const { return starts_[node + 1] - starts_[node]; }
  int slot(int rank) const { return slots_[rank]; }
  int rank_at(int node, int slot) const { return ranks_[starts_[node] + slot]; }

  /// The rank that has `rank`'s place on `node`.
  int counterpart(int rank, int node) const { return ranks_[starts_[node] + slots_[rank]]; }

 private:
  std::vector<int> starts_;
  std::vector<int> ranks_;
  std::vector<int> slots_;
};

/// Which nodes and ranks are simulated, each for all that are like it.
class Folding {
 public:
  /// With no shifts, every rank stands for itself.
  Folding(const Setup& setup, std::vector<Shift> shifts);

  int size() const { return static_cast<int>(ranks_.size()); }
  const std::vector<Representative>& representatives() const { return representatives_; }
  int rank(Representative who) const { return ranks_[index_of(who)]; }
  Representative representative_of(int rank) const { return shifts_.empty() ? Representative{rank} : by_rank_[rank]; }

  /// How many ranks each simulated one stands for.
  double copies() const { return copies_; }

  /// The simulated node of this node's class.
  int first_like(int node) const {
    for (const Shift& shift : shifts_) node -= shift.cell(node) * shift.step;
    return node;
  }

  /// Where `other` lies once the shifts have taken `node` to the simulated one of its class.
  int seen_from(int node, int other) const {
    for (const Shift& shift : shifts_) {
      const int cell = shift.cell(other);
      other += (modulo(cell - shift.cell(node), shift.order()) - cell) * shift.step;
    }
    return other;
  }

  /// The same for ranks. If each rank of a ring sends to the next, and rank 0 stands for all, its message to rank 1
  /// is the one that it awaits from the last.
  int rank_seen_from(int rank, int other) const {
    return on_node_ ? on_node_->counterpart(other, seen_from(node_of_[rank], node_of_[other])) : other;
  }

  /// How many copies of a message load one and the same thing, if runs of `span` nodes share that thing.
  double copies_within(int span) const;

 private:
  std::vector<Shift> shifts_;
  std::span<const int> node_of_;
  std::optional<NodeRanks> on_node_;  ///< Only with shifts.
  std::vector<int> ranks_;
  std::vector<Representative> representatives_;
  std::vector<Representative> by_rank_;
  double copies_ = 1;
};

}  // namespace overlapsim
