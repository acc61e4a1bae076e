#pragma once

#include <span>
#include <vector>

#include "base/lists.hpp"
#include "graph/groups.hpp"

namespace overlapsim {

/// Messages that are listed one by one, as a partitioner or an MPI_Alltoallv gives them.
class Edges {
 public:
  struct Row {
    int from = 0;
    int to = 0;
    double bytes = 0;
  };

  /// A message, as one of its two ends sees it.
  struct End {
    int peer = 0;
    int distance = 0;  ///< The places from the sender on to the receiver, round their group.
    double bytes = 0;
  };

  /// Both ends of a row must be in one of `groups`. Without groups, all distances are 0 and the rows keep their order.
  Edges(std::vector<Row> rows, int ranks, const Groups* groups);

  /// Both by rising distance.
  std::span<const End> sends(int rank) const { return sends_.of(rank); }
  std::span<const End> receives(int rank) const { return receives_.of(rank); }

  int count() const { return count_; }
  double mean_bytes() const { return count_ > 0 ? bytes_ / count_ : 0; }
  int group_size(int rank) const { return group_sizes_.empty() ? 1 : group_sizes_[rank]; }
  int largest_group() const { return largest_group_; }

  Grouping grouping{};  ///< That made the groups.

 private:
  Lists<End> sends_;
  Lists<End> receives_;
  std::vector<int> group_sizes_;
  int count_ = 0;
  int largest_group_ = 1;
  double bytes_ = 0;
};

}  // namespace overlapsim
