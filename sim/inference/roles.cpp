#include "inference/roles.hpp"

#include <algorithm>
#include <functional>

#include <fmt/core.h>

#include "graph/graph.hpp"

namespace overlapsim::recorded {
namespace {

/// A message of up to so many bytes is often the count of the one that follows it, and so takes its turns apart.
constexpr double largest_count = 8;

struct Condition {
  std::string text;
  std::function<bool(const Grid&, int)> holds;
  bool is_of_grid = false;
};

/// The plainest first.
std::vector<Condition> all_conditions(int axes) {
  std::vector<Condition> all{{"rank == 0", [](const Grid&, int rank) { return rank == 0; }},
                             {"rank > 0", [](const Grid&, int rank) { return rank > 0; }},
                             {"rank == ranks - 1", [](const Grid& grid, int rank) { return rank == grid.size() - 1; }},
                             {"rank < ranks - 1", [](const Grid& grid, int rank) { return rank < grid.size() - 1; }}};
  std::vector<std::string> names;
  for (int axis = 0; axis < axes; ++axis) {
    const std::string place = names.emplace_back(coordinate_name(axis));
    const std::string side = side_name(axis);
    const auto add = [&](const std::string& text, auto holds, bool is_of_grid = false) {
      all.push_back({text,
                     [=](const Grid& grid, int rank) { return holds(grid.coordinate(rank, axis), grid.extent(axis)); },
                     is_of_grid});
    };
    add(
        side + " > 1", [](int, int size) { return size > 1; }, true);
    add(
        side + " > 2", [](int, int size) { return size > 2; }, true);
    add(place + " == 0", [](int at, int) { return at == 0; });
    add(place + " > 0", [](int at, int) { return at > 0; });
    add(fmt::format("{} == {} - 1", place, side), [](int at, int size) { return at == size - 1; });
    add(fmt::format("{} < {} - 1", place, side), [](int at, int size) { return at < size - 1; });
    for (const int rest : {0, 1})
      add(fmt::format("mod({}, 2) == {}", place, rest), [=](int at, int) { return at % 2 == rest; });
  }
  for (const int rest : {0, 1}) {
    all.push_back({fmt::format("mod(rank, 2) == {}", rest), [=](const Grid&, int rank) { return rank % 2 == rest; }});
    all.push_back({fmt::format("mod({}, 2) == {}", joined(names, " + "), rest),
                   [=](const Grid& grid, int rank) { return side_sum(grid.coordinates(rank)) % 2 == rest; }});
  }
  return all;
}

class RoleFinder {
 public:
  RoleFinder(const Outline& outline, const Population& population)
      : items_(outline.items),
        population_(population),
        law_(population.law),
        conditions_(all_conditions(law_.axes())),
        roles_(items_.size()) {}

  std::vector<Role> find() {
    for (const Kind kind : {Kind::send, Kind::receive}) {
      for (std::size_t index = 0; index < items_.size(); ++index) {
        if (items_[index].call.kind == kind) roles_[index].offset = offset_of(items_[index]);
      }
    }
    for (std::size_t index = 0; index < items_.size(); ++index) {
      const Item& item = items_[index];
      Role& role = roles_[index];
      if (item.parts.empty()) continue;
      const bool is_wait = item.call.kind == Kind::wait;
      role.conditions = conditions_of(item, is_wait ? roles_[item.awaited.begin()->item].offset : role.offset);
      if (item.call.kind == Kind::collective) find_groups(item, role);
      const bool needs_size = role.conditions && !role.conditions->of_grid.empty();
      const auto trace_of = [&](const Part& part) { return population_.members[part.member].trace; };
      role.has_one_witness =
          (role.reaches_far() || needs_size) && trace_of(item.parts.front()) == trace_of(item.parts.back());
    }
    return std::move(roles_);
  }

 private:
  bool fits(const Item& item, const Shape& offset) const {
    return std::ranges::all_of(item.parts, [&](const Part& part) {
      const auto [trace, rank] = population_.members[part.member];
      return law_.moved(trace, rank, offset) == part.peer;
    });
  }

  /// Where every side along an axis is 2, both directions fit. Sends then take them in turn, and a receive takes the
  /// one that its send leaves.
  std::optional<Shape> offset_of(const Item& item) {
    const auto [trace, rank] = population_.members[item.parts.back().member];
    std::vector<Shape> offsets{law_.offset(trace, rank, item.parts.back().peer)};
    for (int axis = 0; axis < law_.axes(); ++axis) {
      if (!law_.is_periodic[axis] || offsets.front()[axis] == 0) continue;
      for (Shape mirrored : std::vector(offsets)) {
        mirrored[axis] *= -1;
        offsets.push_back(mirrored);
      }
    }
    std::erase_if(offsets, [&](const Shape& offset) { return !fits(item, offset); });
    if (offsets.empty()) return std::nullopt;
    if (item.call.kind == Kind::send)
      return offsets[sends_by_offset_[{offsets.front(), item.parts.back().bytes <= largest_count}]++ % offsets.size()];
    for (const auto& [partner, is_in_largest] : item.partners) {
      Shape wanted = roles_[partner].offset.value_or(Shape());
      for (int& step : wanted) step *= -1;
      if (is_in_largest && std::ranges::count(offsets, wanted) > 0) return wanted;
    }
    return offsets.front();
  }

  /// A rank that would send to itself may run the item or not.
  std::optional<Role::Conditions> conditions_of(const Item& item, const std::optional<Shape>& offset) const {
    Role::Conditions found;
    for (int axis = 0; offset && axis < law_.axes(); ++axis) {
      const int step = (*offset)[axis];
      if (step == 0 || law_.is_periodic[axis]) continue;
      found.of_walls.push_back(step > 0 ? fmt::format("{} < {} - {}", coordinate_name(axis), side_name(axis), step)
                                        : fmt::format("{} > {}", coordinate_name(axis), -step - 1));
    }
    std::vector<int> absent;
    auto part = item.parts.begin();
    for (int member = 0; member < population_.size(); ++member) {
      const auto [trace, rank] = population_.members[member];
      if (part != item.parts.end() && part->member == member) {
        ++part;
      } else if (const int peer = offset ? law_.moved(trace, rank, *offset) : 0;
                 !offset || (peer != none && peer != rank)) {
        absent.push_back(member);
      }
    }
    while (!absent.empty()) {
      const Condition* best = nullptr;
      std::ptrdiff_t most = 0;
      for (const Condition& condition : conditions_) {
        const auto leaves_out = [&](int member) { return !holds(condition, member); };
        if (std::ranges::any_of(item.parts, leaves_out, &Part::member)) continue;
        if (const auto count = std::ranges::count_if(absent, leaves_out); count > most)
          std::tie(best, most) = std::tuple(&condition, count);
      }
      if (best == nullptr) return std::nullopt;
      (best->is_of_grid ? found.of_grid : found.of_rank).push_back(best->text);
      std::erase_if(absent, [&](int member) { return !holds(*best, member); });
    }
    return found;
  }

  bool holds(const Condition& condition, int member) const {
    return condition.holds(population_.grid_of(member), population_.members[member].rank);
  }

  void find_groups(const Item& item, Role& role) const {
    std::map<std::pair<int, int>, const Part*> groups;
    std::set<int> traces;
    for (const Part& part : item.parts) {
      groups[{population_.members[part.member].trace, part.group}] = &part;
      traces.insert(population_.members[part.member].trace);
    }
    role.is_one_group = groups.size() == traces.size();
    role.is_idle = groups.size() == item.parts.size();
    std::set<int> roots;
    for (const auto& entry : groups) roots.insert(root_place(*entry.second, population_));
    if (roots.size() == 1) role.root = *roots.begin();
    for (AxisSet axes = axis_set(law_.axes()) - 1; axes > 0 && !role.axes; --axes) {
      const auto are_along = [&](const auto& entry) {
        const Grid& grid = law_.grids[entry.first.first];
        return axes_of(population_.group(entry.second->member, entry.second->group), grid) == split_axes(grid, axes);
      };
      if (std::ranges::all_of(groups, are_along)) role.axes = axes;
    }
    const auto is_last = [&](const Part& part) {
      return part.peer == population_.group(part.member, part.group).back();
    };
    if (!role.root && role.axes && std::ranges::all_of(item.parts, is_last)) role.root = none;
  }

  const std::vector<Item>& items_;
  const Population& population_;
  const GridLaw& law_;
  std::vector<Condition> conditions_;
  std::vector<Role> roles_;
  std::map<std::pair<Shape, bool>, std::size_t> sends_by_offset_;
};

}  // namespace

std::vector<Role> roles_of(const Outline& outline, const Population& population) {
  return RoleFinder(outline, population).find();
}

int root_place(const Part& part, const Population& population) {
  const std::vector<int>& group = population.group(part.member, part.group);
  return static_cast<int>(std::ranges::lower_bound(group, part.peer) - group.begin());
}

}  // namespace overlapsim::recorded
