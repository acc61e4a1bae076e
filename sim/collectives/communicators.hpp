#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "collectives/plan.hpp"
#include "graph/groups.hpp"
#include "machine/placement.hpp"

namespace overlapsim {

/// A team as one of its members sees it, with the root at place 0.
struct Team {
  std::span<const int> members;
  int size = 0;
  int place = 0;   ///< Of that member.
  int turn = 0;    ///< Where place 0 is in `members`.
  int stride = 1;  ///< And how far on each further place.

  int rank_at(int at) const {
    const std::size_t index = turn + at * stride;
    return members[index < members.size() ? index : index % members.size()];
  }
};

/// The groups of one grouping as they lie on the machine, with the teams that their collectives work in.
/// What only some algorithms need is worked out when it is first asked for.
class Communicators {
 public:
  Communicators(Groups groups, const Placement& placement, bool is_torus)
      : groups_(std::move(groups)), placement_(placement), is_torus_(is_torus) {}

  const Groups& teams(Level level);

  /// Absent if the rank is in no team of that level. `root` is a place in its group.
  std::optional<Team> team_of(int rank, Level level, int root);

  /// How much of a census an algorithm needs. Each has all that those before it have.
  enum class Detail { size, nodes, box };

  /// Returns its place in `censuses`.
  int census_of(int rank, Detail detail);
  const std::vector<Census>& censuses(Detail detail) { return survey(detail).censuses; }

 private:
  struct Survey {
    std::vector<Census> censuses;
    std::vector<int> by_team;  ///< For the size alone, by groups. Otherwise by the teams on nodes.
  };

  const Survey& survey(Detail detail);
  std::vector<Census> count_nodes();
  void split_by_node();
  void form_boxes();

  Groups groups_;
  const Placement& placement_;
  bool is_torus_;
  std::optional<Groups> on_nodes_;
  std::optional<Groups> leaders_;
  std::optional<Groups> in_boxes_;
  std::vector<Shape> boxes_;  ///< By group.
  std::vector<bool> fills_box_;
  std::map<Detail, Survey> surveys_;
};

}  // namespace overlapsim
