#include "replay/shortcuts/symmetry.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <tuple>

#include "collectives/rounds.hpp"
#include "graph/groups.hpp"
#include "replay/shortcuts/folding.hpp"

namespace overlapsim {
namespace {

/// Where every rank stands in the groups of one kind of collective.
struct Places {
  Algorithm algorithm;
  std::vector<int> leader;  ///< The member at place 0.
  std::vector<int> place;
  std::vector<int> grid_of;  ///< In `grids`, by leader.
  std::vector<Grid> grids;
};

Places find_places(AxisSet axes, Algorithm algorithm, const Setup& setup) {
  const Groups groups(setup.graph.ranks, axes);
  const std::vector<int> blank(setup.graph.ranks.size(), none);
  Places places{algorithm, blank, blank, blank, {}};
  for (int rank = 0; rank < std::ssize(blank); ++rank) {
    if (places.leader[rank] != none) continue;
    const auto [grid, members] = form_up(groups.members(rank), algorithm, setup.platform, setup.placement);
    if (places.grids.empty() || places.grids.back().extents() != grid.extents()) places.grids.push_back(grid);
    places.grid_of[members.front()] = std::ssize(places.grids) - 1;
    for (int place = 0; place < grid.size(); ++place) {
      places.leader[members[place]] = members.front();
      places.place[members[place]] = place;
    }
  }
  return places;
}

class SymmetryFinder {
 public:
  explicit SymmetryFinder(const Setup& setup) : setup_(setup), on_node_(setup), unproven_(setup.graph.ranks.size()) {
    std::iota(unproven_.begin(), unproven_.end(), 0);
    std::set<std::pair<AxisSet, Algorithm>> collectives;
    for (const Program& program : setup.graph.programs) {
      auto& exchanges = exchanges_.emplace_back();
      for (const Task& task : program) {
        if (const auto* exchange = task.if_is<Exchange>())
          exchanges.emplace(exchange->axis, exchange->shift, exchange->periodic);
        const auto* collective = task.if_is<Collective>();
        if (collective == nullptr) continue;
        const AxisSet axes = split_axes(setup.graph.ranks, collective->axes);
        collectives.emplace(axes,
                            choose_algorithm(*collective, group_size(setup.graph.ranks, axes), setup.platform.mpi));
      }
    }
    for (const auto& [axes, algorithm] : collectives) places_.push_back(find_places(axes, algorithm, setup));
  }

  std::vector<Shift> find() {
    const std::vector<int> sizes = divisors(setup_.topology().nodes().size());
    std::vector<Shift> found;
    for (const int step : sizes) {
      if (!found.empty() && step % found.back().span != 0) continue;
      for (auto span = sizes.rbegin(); *span > step; ++span) {
        const Shift shift{step, *span};
        if (*span % step != 0 || !setup_.topology().allows(shift) || !holds(shift)) continue;
        found.push_back(shift);
        // What holds for one rank of a class holds for the others.
        std::erase_if(unproven_, [&](int rank) { return shift.cell(setup_.node_of(rank)) != 0; });
        break;
      }
    }
    return found;
  }

 private:
  bool holds(Shift shift) {
    // The rank that broke one shift tends to break the next.
    const auto breaks = [&](int rank) { return !keeps(shift, rank); };
    if (std::any_of(witnesses_.rbegin(), witnesses_.rend(), breaks)) return false;
    const auto witness = std::find_if(unproven_.begin(), unproven_.end(), breaks);
    if (witness == unproven_.end()) return true;
    witnesses_.push_back(*witness);
    const int beside = image(shift, *witness);
    if (beside != none) witnesses_.push_back(beside);
    return false;
  }

  int image(Shift shift, int rank) const {
    const int node = setup_.node_of(rank);
    const int target = shift.apply(node);
    return on_node_.count(target) == on_node_.count(node) ? on_node_.counterpart(rank, target) : none;
  }

  bool keeps_route(Shift shift, int from, int to) const {
    return setup_.topology().keeps_route(shift, setup_.node_of(from), setup_.node_of(to));
  }

  bool keeps(Shift shift, int rank) const {
    const Graph& graph = setup_.graph;
    const int moved = image(shift, rank);
    if (moved == none || graph.program_index(moved) != graph.program_index(rank)) return false;
    for (const auto& [axis, distance, periodic] : exchanges_[graph.program_index(rank)]) {
      for (const int direction : {distance, -distance}) {
        const int peer = graph.ranks.neighbour(rank, axis, direction, periodic);
        const int moved_peer = graph.ranks.neighbour(moved, axis, direction, periodic);
        if ((peer == none) != (moved_peer == none)) return false;
        if (peer != none && (image(shift, peer) != moved_peer || !keeps_route(shift, rank, peer))) return false;
      }
    }
    return std::all_of(places_.begin(), places_.end(),
                       [&](const Places& places) { return keeps_group(shift, rank, moved, places); });
  }

  /// A group must go to a group, and its places by a translation that the algorithm's rounds cannot tell.
  bool keeps_group(Shift shift, int rank, int moved, const Places& places) const {
    const int leader = places.leader[rank];
    const int moved_leader = image(shift, leader);
    if (moved_leader == none || places.leader[moved_leader] != places.leader[moved]) return false;
    if (!keeps_route(shift, rank, leader)) return false;
    if (places.algorithm == Algorithm::direct) return true;
    if (places.algorithm == Algorithm::binomial) return places.place[moved] == places.place[rank];
    const Grid& grid = places.grids[places.grid_of[leader]];
    if (grid.extents() != places.grids[places.grid_of[places.leader[moved]]].extents()) return false;
    int place = places.place[rank];
    for (int axis = 0; axis < grid.axes() && places.place[moved_leader] != 0; ++axis) {
      place = grid.neighbour(place, axis, grid.coordinate(places.place[moved_leader], axis));
    }
    return place == places.place[moved];
  }

  const Setup& setup_;
  NodeRanks on_node_;
  std::vector<int> unproven_;
  std::vector<int> witnesses_;
  std::vector<std::set<std::tuple<int, int, bool>>> exchanges_;  ///< By program: axis, shift, periodic.
  std::vector<Places> places_;
};

bool names_ranks(const Program& program) {
  return std::any_of(program.begin(), program.end(),
                     [](const Task& task) { return task.is<Send>() || task.is<Receive>(); });
}

}  // namespace

bool are_ranks_alike(const Setup& setup) {
  const std::vector<Program>& programs = setup.graph.programs;
  if (programs.size() > 1 || names_ranks(programs.front()) || setup.job.noise.varies_by_rank()) return false;
  // Ranks on a fuller node get less of its memory and storage.
  const NodeRanks on_node(setup);
  const std::vector<int>& nodes = setup.placement.node_of;
  return std::all_of(nodes.begin(), nodes.end(),
                     [&](int node) { return on_node.count(node) == on_node.count(nodes.front()); });
}

std::vector<Shift> find_symmetries(const Setup& setup) {
  const std::vector<Program>& programs = setup.graph.programs;
  if (setup.job.noise.varies_by_rank() || std::any_of(programs.begin(), programs.end(), names_ranks)) return {};
  return SymmetryFinder(setup).find();
}

}  // namespace overlapsim
