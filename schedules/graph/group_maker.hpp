#pragma once

#include <map>
#include <tuple>

#include "graph/graph.hpp"
#include "schedules/graph/rank_scope.hpp"

namespace overlapsim {

/// Finds who takes part in a user's collective: its groups by value, and its listed messages.
class GroupMaker {
 public:
  GroupMaker(RankScope& ranks, Graph& graph) : ranks_(ranks), graph_(graph) {}

  /// `object` is the task as written, and `runners` is null for all ranks.
  void complete(Collective& collective, const Value& object, const RankSet* runners);

 private:
  /// Returns its place in Graph::splits.
  int split_by_value(const Value& group, const RankSet& runners);
  std::vector<Edges::Row> rows_of(const Value& object, const Groups* groups, const RankSet& runners);
  std::vector<Edges::Row> rows_by_expression(const Value& bytes, const Groups& groups, const RankSet& runners);
  void check_ends(const std::vector<Edges::Row>& rows, const Value& object, const Groups* groups,
                  const RankSet& runners) const;

  RankScope& ranks_;
  Graph& graph_;
  std::map<std::pair<std::string, const RankSet*>, int> split_by_key_;
  std::map<std::tuple<std::string, const RankSet*, Grouping>, int> edges_by_key_;
  double edges_ = 0;
};

}  // namespace overlapsim
