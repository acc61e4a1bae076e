#include "collectives/communicators.hpp"

#include <algorithm>

namespace overlapsim {
namespace {

/// Sorts the members by core and then along each axis of the torus, if they fill a box of nodes evenly.
std::optional<Shape> sort_into_box(std::vector<int>& members, const Placement& placement) {
  const std::vector<int>& node_of = placement.node_of;
  std::stable_sort(members.begin(), members.end(), [&](int one, int other) { return node_of[one] < node_of[other]; });
  const Grid& nodes = placement.topology->nodes();
  const int corner = node_of[members.front()];
  const int far_corner = node_of[members.back()];
  Shape shape{static_cast<int>(
      std::count_if(members.begin(), members.end(), [&](int rank) { return node_of[rank] == corner; }))};
  for (int axis = 0; axis < nodes.axes(); ++axis) {
    shape.push_back(nodes.coordinate(far_corner, axis) - nodes.coordinate(corner, axis) + 1);
    if (shape.back() < 1) return std::nullopt;
  }
  if (volume(shape) != std::ssize(members)) return std::nullopt;
  const Grid box(shape);
  for (int place = 0; place < box.size(); ++place) {
    int node = corner;
    for (int axis = 0; axis < nodes.axes(); ++axis) node += box.coordinate(place, axis + 1) * nodes.stride(axis);
    if (node_of[members[place]] != node) return std::nullopt;
  }
  return shape;
}

}  // namespace

void Communicators::split_by_node() {
  std::vector<int> leader_of(placement_.node_of.size(), none);
  std::vector<int> led_group(leader_of.size(), none);
  std::vector<int> last_leader(placement_.topology->nodes().size(), none);
  for (int group = 0; group < groups_.count(); ++group) {
    for (const int rank : groups_.members(group)) {
      int& leader = last_leader[placement_.node_of[rank]];
      if (leader == none || groups_.group_of(leader) != group) led_group[leader = rank] = group;
      leader_of[rank] = leader;
    }
  }
  on_nodes_.emplace(std::move(leader_of));
  leaders_.emplace(std::move(led_group));
}

/// The box of nodes that a group fills, or else the nearest cube of its ranks.
void Communicators::form_boxes() {
  in_boxes_ = groups_;
  for (int group = 0; group < groups_.count(); ++group) {
    std::vector<int> members(groups_.members(group).begin(), groups_.members(group).end());
    const std::optional<Shape> box = is_torus_ ? sort_into_box(members, placement_) : std::nullopt;
    if (box) in_boxes_->reorder(group, members);
    const double longest = box ? *std::max_element(box->begin() + 1, box->end()) : 0;
    fills_box_.push_back(box && longest * longest <= volume(*box) / box->front());
    boxes_.push_back(box ? *box : nearest_cube(groups_.size(group), 3));
  }
}

const Groups& Communicators::teams(Level level) {
  if (level == Level::group) return groups_;
  if (level == Level::box) {
    if (!in_boxes_) form_boxes();
    return *in_boxes_;
  }
  if (!on_nodes_) split_by_node();
  return level == Level::leaders ? *leaders_ : *on_nodes_;
}

std::optional<Team> Communicators::team_of(int rank, Level level, int root) {
  const Groups& all = teams(level);
  const int id = all.group_of(rank);
  if (id == none) return std::nullopt;
  Team team{all.members(id), all.size(id), all.place_of(rank)};
  if (root == 0 || level == Level::node) return team;
  const int root_rank = groups_.members(groups_.group_of(rank))[root];
  if (level == Level::handover) {
    const int root_place = all.place_of(root_rank);
    if (all.group_of(root_rank) != id || root_place == 0 || (rank != root_rank && team.place != 0)) return std::nullopt;
    return Team{team.members, 2, rank == root_rank ? 0 : 1, root_place, -root_place};
  }
  team.turn =
      all.place_of(level == Level::leaders ? on_nodes_->members(on_nodes_->group_of(root_rank)).front() : root_rank);
  team.place = modulo(team.place - team.turn, team.size);
  return team;
}

/// One for each team on a node.
std::vector<Census> Communicators::count_nodes() {
  const Groups& on_nodes = teams(Level::node);
  std::vector<Census> censuses(on_nodes.count());
  for (int led = 0; led < leaders_->count(); ++led) {
    const std::span<const int> leaders = leaders_->members(led);
    const int ranks = groups_.size(groups_.group_of(leaders.front()));
    const auto ranks_with = [&](int leader) { return on_nodes.size(on_nodes.group_of(leader)); };
    const bool is_even = std::all_of(leaders.begin(), leaders.end(),
                                     [&](int leader) { return ranks_with(leader) == ranks_with(leaders.front()); });
    for (const int leader : leaders)
      censuses[on_nodes.group_of(leader)] = {ranks, static_cast<int>(leaders.size()), ranks_with(leader), is_even};
  }
  return censuses;
}

const Communicators::Survey& Communicators::survey(Detail detail) {
  const auto [entry, is_new] = surveys_.try_emplace(detail);
  Survey& found = entry->second;
  if (!is_new) return found;
  std::map<Census, int> numbers;
  const auto add = [&](const Census& census) {
    const auto [number, is_first] = numbers.try_emplace(census, numbers.size());
    if (is_first) found.censuses.push_back(census);
    found.by_team.push_back(number->second);
  };
  if (detail == Detail::size) {
    for (int group = 0; group < groups_.count(); ++group) add({.ranks = groups_.size(group)});
    return found;
  }
  if (detail == Detail::box) teams(Level::box);
  std::vector<Census> censuses = count_nodes();
  for (int team = 0; team < std::ssize(censuses); ++team) {
    if (detail == Detail::box) {
      const int group = groups_.group_of(teams(Level::node).members(team).front());
      censuses[team].box = boxes_[group];
      censuses[team].fills_box = fills_box_[group];
    }
    add(censuses[team]);
  }
  return found;
}

int Communicators::census_of(int rank, Detail detail) {
  const Survey& found = survey(detail);
  return found.by_team[(detail == Detail::size ? groups_ : *on_nodes_).group_of(rank)];
}

}  // namespace overlapsim
