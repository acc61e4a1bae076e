#include "replay/shortcuts/symmetry.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <tuple>

#include "machine/cores.hpp"
#include "replay/mpi/pacing.hpp"
#include "replay/shortcuts/folding.hpp"

namespace overlapsim {
namespace {

/// What the stages of some collective ask of a shift.
struct Demand {
  Communicators* communicators;
  const Groups* teams;
  Symmetry symmetry;
};

std::vector<Demand> demands_of(const Setup& setup, const Plan& plan) {
  const Pacing pacing(setup, plan);
  std::set<std::tuple<int, Level, Symmetry>> known;
  std::vector<Demand> demands;
  for (const Lowering::Kind& kind : plan.lowering.kinds()) {
    if (kind.collective.grouping.edges != none) continue;
    const auto add = [&](Level level, Symmetry symmetry) {
      if (known.emplace(kind.channel, level, symmetry).second)
        demands.push_back({kind.communicators, &kind.communicators->teams(level), symmetry});
    };
    bool has_group_stage = false;
    for (const CollectivePlan& each : kind.plans) {
      for (const Stage& stage : each.stages) {
        // One by one, messages are posted in the order of the places.
        const bool has_order = stage.symmetry == Symmetry::any && pacing.of(kind, stage) != Pace::in_step;
        add(stage.level, has_order ? Symmetry::rotation : stage.symmetry);
        has_group_stage = has_group_stage || stage.level == Level::group;
      }
    }
    if (has_root(kind.collective.op) || !has_group_stage)
      add(Level::group, has_root(kind.collective.op) ? Symmetry::none : Symmetry::any);
  }
  return demands;
}

/// Adds two places of a box, axis by axis and round its ends: in 4x3, 7 = (3, 1) and 9 = (1, 2) make (0, 0).
int box_sum(const Shape& box, int one, int other) {
  int sum = 0;
  int stride = 1;
  for (const int extent : box) {
    sum += (one / stride + other / stride) % extent * stride;
    stride *= extent;
  }
  return sum;
}

class SymmetryFinder {
 public:
  SymmetryFinder(const Setup& setup, const Plan& plan)
      : setup_(setup), demands_(demands_of(setup, plan)), on_node_(setup), unproven_(setup.graph.ranks.size()) {
    std::iota(unproven_.begin(), unproven_.end(), 0);
    for (const Program& program : setup.graph.programs) {
      auto& exchanges = exchanges_.emplace_back();
      auto& figures = figures_.emplace_back();
      for (const Task& task : program) {
        if (const auto* exchange = task.if_is<Exchange>())
          exchanges.emplace(exchange->axis, std::abs(exchange->shift), exchange->periodic);
        for (const RankFigure& figure : task.by_rank) figures.emplace(figure.values.get(), &figure);
      }
    }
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
    const auto keeps_peer = [&](int peer, int moved_peer) {
      return image(shift, peer) == moved_peer && keeps_route(shift, rank, peer);
    };
    for (const auto& [values, figure] : figures_[graph.program_index(rank)]) {
      const double own = figure->of(rank);
      const double other = figure->of(moved);
      const bool is_peer = figure->figure == TaskFigure::peer_offset;
      if (is_peer ? !keeps_peer(rank + static_cast<int>(own), moved + static_cast<int>(other)) : own != other)
        return false;
    }
    const auto keeps_end = [&](const Edges::End& own, const Edges::End& other) {
      return own.bytes == other.bytes && own.distance == other.distance && keeps_peer(own.peer, other.peer);
    };
    for (const auto& edges : graph.edge_lists) {
      if (edges->group_size(rank) != edges->group_size(moved) ||
          !std::ranges::equal(edges->sends(rank), edges->sends(moved), keeps_end))
        return false;
    }
    return std::all_of(demands_.begin(), demands_.end(),
                       [&](const Demand& demand) { return keeps_team(shift, rank, moved, demand); });
  }

  /// A team must go to a team, and its places in a way that the stage's rounds cannot tell.
  bool keeps_team(Shift shift, int rank, int moved, const Demand& demand) const {
    const Groups& teams = *demand.teams;
    const int team = teams.group_of(rank);
    if (team == none || teams.group_of(moved) == none) return team == teams.group_of(moved);
    const int first = teams.members(team).front();
    const int moved_first = image(shift, first);
    if (moved_first == none || teams.group_of(moved_first) != teams.group_of(moved) || !keeps_route(shift, rank, first))
      return false;
    const int from = teams.place_of(rank);
    const int to = teams.place_of(moved);
    const int offset = teams.place_of(moved_first);
    const auto box_of = [&](int member) -> const Shape& {
      const Communicators::Detail detail = Communicators::Detail::box;
      return demand.communicators->censuses(detail)[demand.communicators->census_of(member, detail)].box;
    };
    switch (demand.symmetry) {
      case Symmetry::any:
        return true;
      case Symmetry::rotation:
        return to == (from + offset) % teams.size(team);
      case Symmetry::even_rotation:
        return offset % 2 == 0 && to == (from + offset) % teams.size(team);
      case Symmetry::exclusive_or:
        return to == (from ^ offset);
      case Symmetry::box:
        return box_of(rank) == box_of(moved) && to == box_sum(box_of(rank), from, offset);
      case Symmetry::listed:
      case Symmetry::none:
        return to == from;
    }
    return false;
  }

  const Setup& setup_;
  std::vector<Demand> demands_;
  NodeRanks on_node_;
  std::vector<int> unproven_;
  std::vector<int> witnesses_;
  std::vector<std::set<std::tuple<int, int, bool>>> exchanges_;    ///< By program: axis, distance, periodic.
  std::vector<std::map<const void*, const RankFigure*>> figures_;  ///< By program, and each table once.
};

bool has_peer(const Task& task) { return task.is<Send>() || task.is<Receive>(); }

/// Whether it has a peer that is one and the same for all its ranks. Every shift moves that rank.
bool names_ranks(const Program& program) {
  return std::ranges::any_of(program, [](const Task& task) {
    return has_peer(task) && std::ranges::count(task.by_rank, TaskFigure::peer_offset, &RankFigure::figure) == 0;
  });
}

}  // namespace

bool are_ranks_alike(const Setup& setup) {
  const std::vector<Program>& programs = setup.graph.programs;
  if (setup.is_disturbed() || std::ranges::any_of(programs.front(), has_peer)) return false;
  // Ranks on a fuller node get less of its memory and storage.
  const NodeRanks on_node(setup);
  const std::vector<int>& nodes = setup.placement.node_of;
  const int ranks = on_node.count(nodes.front());
  const int gpus = first_gpu_task(setup.graph) == nullptr ? 1 : setup.platform.node.gpus.count;
  return (ranks <= gpus || ranks % gpus == 0) &&
         Cores(setup.platform.node, setup.job).is_even(on_node.count(nodes.front())) &&
         std::all_of(nodes.begin(), nodes.end(),
                     [&](int node) { return on_node.count(node) == on_node.count(nodes.front()); });
}

std::vector<Shift> find_symmetries(const Setup& setup, const Plan& plan) {
  const std::vector<Program>& programs = setup.graph.programs;
  if (setup.placement.tenancy.varies_by_link() || std::any_of(programs.begin(), programs.end(), names_ranks)) return {};
  return SymmetryFinder(setup, plan).find();
}

}  // namespace overlapsim
