#pragma once

#include <optional>
#include <span>
#include <vector>

#include "replay/setup.hpp"
#include "replay/shortcuts/representative.hpp"
#include "replay/shortcuts/slice.hpp"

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

/// The ways in which a job is folded. With none, every rank stands for itself.
struct Folds {
  std::vector<Shift> shifts;
  int row_length = 1;            ///< See `alike_row_length`.
  std::optional<Slice> slice{};  ///< In place of shifts.

  /// How many ranks each simulated one stands for.
  double copies() const;
};

/// Which nodes and ranks are simulated, each for all that are like it.
class Folding {
 public:
  Folding(const Setup& setup, Folds folds);

  int size() const { return static_cast<int>(ranks_.size()); }
  const std::vector<Representative>& representatives() const { return representatives_; }
  int rank(Representative who) const { return ranks_[index_of(who)]; }
  Representative representative_of(int rank) const { return by_rank_.empty() ? Representative{rank} : by_rank_[rank]; }

  /// How many ranks each simulated one stands for.
  double copies() const { return copies_; }
  /// And how many of those are on its own node.
  int row_length() const { return row_length_; }

  const std::optional<Slice>& slice() const { return slice_; }

  /// The simulated node of this node's class.
  int first_like(int node) const { return first_like_.empty() ? node : first_like_[node]; }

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
  double copies_;
  int row_length_;
  std::vector<Shift> shifts_;
  std::optional<Slice> slice_;
  std::span<const int> node_of_;
  std::vector<int> first_like_;  ///< Only with shifts or a slice, as is the next.
  std::optional<NodeRanks> on_node_;
  std::vector<int> ranks_;
  std::vector<Representative> representatives_;
  std::vector<Representative> by_rank_;
};

}  // namespace overlapsim
