#include "inference/grid_law.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "graph/graph.hpp"

namespace overlapsim::recorded {
namespace {

constexpr int most_axes = 3;

// What a grid is charged, beside 1 for each different offset.
constexpr double cost_of_a_step = 0.1;
constexpr double cost_of_an_axis = 0.05;
constexpr double cost_of_an_odd_group = 3;
constexpr double cost_of_another_grid = 1.5;  ///< Than the program gave to MPI_Cart_create.

/// A rarer offset or group is charged in proportion, so that a program's set-up does not decide.
constexpr double full_share = 0.02;

/// Round a periodic axis of n, one message in n crosses the end. This share of that is enough to show it.
constexpr double least_crossings = 0.2;

/// Axes whose bytes differ by less than this factor can change places at little cost.
constexpr double even_axes = 1.25;

/// Of all of a trace's sends, or all its collective calls.
struct Shares {
  std::map<std::pair<int, int>, double> pairs;
  std::map<int, double> groups;
};

Shares shares_of(const Trace& trace) {
  Shares shares;
  double calls = 0;
  for (int rank = 0; rank < trace.ranks(); ++rank) {
    for (const Call& call : trace.calls[rank]) {
      if (call.kind == Kind::send) ++shares.pairs[{rank, call.peer}];
      if (call.kind == Kind::collective) ++shares.groups[call.group];
      calls += call.kind == Kind::send || call.kind == Kind::collective ? 1 : 0;
    }
  }
  for (auto& entry : shares.pairs) entry.second /= calls;
  for (auto& entry : shares.groups) entry.second /= calls;
  return shares;
}

void add_factorings(int ranks, Shape sides, std::vector<GridLaw>& laws) {
  if (ranks == 1 && !sides.empty()) {
    GridLaw& law = laws.emplace_back(GridLaw{{}, {Grid(sides, Numbering::last_fastest)}});
    for (const int side : sides) law.sides.push_back(std::to_string(side));
  }
  if (sides.size() == most_axes) return;
  sides.push_back(0);
  for (const int side : divisors(ranks)) {
    if ((sides.back() = side) > 1) add_factorings(ranks / side, sides, laws);
  }
}

/// With a `fixed` side above 1 at `place`.
void add_dims_laws(std::span<const Trace> traces, int axes, int fixed, int place, std::vector<GridLaw>& laws) {
  const std::string rest = fixed == 1 ? "ranks" : fmt::format("ranks / {}", fixed);
  Shape order(axes);
  std::iota(order.begin(), order.end(), 0);
  std::vector<Shape> orders{order, {order.rbegin(), order.rend()}};
  while (std::ranges::next_permutation(order).found) orders.push_back(order);
  for (const Shape& each : orders) {
    GridLaw law;
    for (const int axis : each)
      law.sides.push_back(axes == 1 ? rest : fmt::format("dims({}, {}, {})", rest, axes, axis));
    if (fixed > 1) law.sides.insert(law.sides.begin() + place, std::to_string(fixed));
    for (const Trace& trace : traces) {
      const Shape cube = nearest_cube(trace.ranks() / fixed, axes);
      Shape sides;
      for (const int axis : each) sides.push_back(cube[axis]);
      if (fixed > 1) sides.insert(sides.begin() + place, fixed);
      law.grids.emplace_back(sides, Numbering::last_fastest);
    }
    laws.push_back(std::move(law));
  }
}

/// The plainest first.
std::vector<GridLaw> candidate_laws(std::span<const Trace> traces) {
  std::vector<GridLaw> laws{row_of_ranks(traces)};
  if (traces.size() == 1) {
    add_factorings(traces.front().ranks(), {}, laws);
    return laws;
  }
  int common = 0;
  for (const Trace& trace : traces) common = std::gcd(common, trace.ranks());
  for (const int fixed : divisors(common)) {
    for (int axes = 1; axes <= (fixed == 1 ? most_axes : most_axes - 1); ++axes) {
      for (int place = 0; place <= (fixed == 1 ? 0 : axes); ++place) add_dims_laws(traces, axes, fixed, place, laws);
    }
  }
  return laws;
}

/// The program's own grids, without the axes that none splits. Empty unless all traces have one of as many axes.
std::vector<CartesianGrid> stated_grids(std::span<const Trace> traces) {
  const std::size_t axes = traces.front().grid.sides.size();
  if (axes == 0 || std::ranges::any_of(traces, [&](const Trace& trace) { return trace.grid.sides.size() != axes; }))
    return {};
  std::vector<CartesianGrid> grids(traces.size());
  for (std::size_t axis = 0; axis < axes; ++axis) {
    if (std::ranges::all_of(traces, [&](const Trace& trace) { return trace.grid.sides[axis] == 1; })) continue;
    for (std::size_t index = 0; index < traces.size(); ++index) {
      grids[index].sides.push_back(traces[index].grid.sides[axis]);
      grids[index].is_periodic.push_back(traces[index].grid.is_periodic[axis]);
    }
  }
  return grids;
}

bool is_stated(const GridLaw& law, const std::vector<CartesianGrid>& stated) {
  return std::ranges::equal(law.grids, stated, {}, &Grid::extents, &CartesianGrid::sides);
}

double cost_of_law(GridLaw law, std::span<const Trace> traces, const std::vector<Shares>& shares) {
  law.is_periodic.assign(law.axes(), true);
  std::map<Shape, double> offsets;
  double cost = cost_of_an_axis * law.axes();
  for (int trace = 0; trace < std::ssize(traces); ++trace) {
    for (const auto& [pair, share] : shares[trace].pairs) {
      Shape offset = law.offset(trace, pair.first, pair.second);
      for (int& step : offset) step = std::abs(step);
      offsets[offset] += share;
    }
    double odd = 0;
    for (const auto& [group, share] : shares[trace].groups)
      odd += axes_of(traces[trace].groups[group], law.grids[trace]) ? 0 : share;
    cost += cost_of_an_odd_group * std::min(1.0, odd / full_share);
  }
  for (const auto& [offset, share] : offsets)
    cost += std::min(1.0, share / full_share) * (1 + cost_of_a_step * side_sum(offset));
  return cost;
}

/// Absent where no trace has messages along the axis on a side of 3 or more.
std::optional<bool> crosses_ends(const GridLaw& law, int axis, const std::vector<Shares>& shares) {
  double along = 0;
  double crossing = 0;
  for (std::size_t trace = 0; trace < shares.size(); ++trace) {
    const Grid& grid = law.grids[trace];
    for (const auto& [pair, share] : shares[trace].pairs) {
      const int distance = std::abs(grid.coordinate(pair.first, axis) - grid.coordinate(pair.second, axis));
      if (grid.extent(axis) < 3 || distance == 0) continue;
      along += share;
      crossing += 2 * distance > grid.extent(axis) ? share * grid.extent(axis) : 0;
    }
  }
  return along > 0 ? std::optional(crossing > least_crossings * along) : std::nullopt;
}

/// An axis that shows nothing is as the program stated it, or else like the others.
void find_ends(GridLaw& law, const std::vector<Shares>& shares, const std::vector<CartesianGrid>& stated) {
  std::vector<std::optional<bool>> seen;
  std::optional<bool> of_others;
  for (int axis = 0; axis < law.axes(); ++axis) {
    seen.push_back(crosses_ends(law, axis, shares));
    if (!seen.back() && is_stated(law, stated)) seen.back() = static_cast<bool>(stated.front().is_periodic[axis]);
    if (seen.back()) of_others = seen.back();
  }
  law.is_periodic.clear();
  for (const std::optional<bool>& each : seen) law.is_periodic.push_back(each.value_or(of_others.value_or(false)));
  law.knows_ends = of_others || std::ranges::all_of(shares, [](const Shares& each) { return each.pairs.empty(); });
}

bool has_even_axes(const Trace& trace, const Grid& grid) {
  std::vector<double> bytes(grid.axes());
  for (int rank = 0; rank < trace.ranks(); ++rank) {
    for (const Call& call : trace.calls[rank]) {
      if (call.kind != Kind::send && call.kind != Kind::collective) continue;
      const std::vector<int>& group = trace.groups[call.group];
      const int other = call.kind == Kind::send ? call.peer : (group.front() == rank ? group.back() : group.front());
      for (int axis = 0; axis < grid.axes(); ++axis)
        bytes[axis] += grid.coordinate(rank, axis) == grid.coordinate(other, axis) ? 0 : call.bytes;
    }
  }
  return std::ranges::max(bytes) <= even_axes * std::ranges::min(bytes);
}

}  // namespace

Shape GridLaw::offset(int trace, int from, int to) const {
  const Grid& grid = grids[trace];
  Shape steps(axes());
  for (int axis = 0; axis < axes(); ++axis) {
    int& step = steps[axis] = grid.coordinate(to, axis) - grid.coordinate(from, axis);
    if (!is_periodic[axis]) continue;
    step = modulo(step, grid.extent(axis));
    if (2 * step > grid.extent(axis)) step -= grid.extent(axis);
  }
  return steps;
}

int GridLaw::moved(int trace, int rank, const Shape& offset) const {
  for (int axis = 0; axis < axes() && rank != none; ++axis)
    rank = grids[trace].neighbour(rank, axis, offset[axis], is_periodic[axis]);
  return rank;
}

GridLaw row_of_ranks(std::span<const Trace> traces) {
  GridLaw law{{traces.size() == 1 ? std::to_string(traces.front().ranks()) : "ranks"}, {}, {false}};
  for (const Trace& trace : traces) law.grids.emplace_back(Shape{trace.ranks()}, Numbering::last_fastest);
  return law;
}

GridLaw find_grid(std::span<const Trace> traces) {
  std::vector<Shares> shares;
  for (const Trace& trace : traces) shares.push_back(shares_of(trace));
  const std::vector<CartesianGrid> stated = stated_grids(traces);
  GridLaw best;
  double least = 0;
  for (const GridLaw& law : candidate_laws(traces)) {
    const double cost = cost_of_law(law, traces, shares) + (is_stated(law, stated) ? 0 : cost_of_another_grid);
    if (!best.sides.empty() && cost > least - 1e-9) continue;
    best = law;
    least = cost;
  }
  find_ends(best, shares, stated);
  const auto is_square = [](const Grid& grid) {
    return std::ranges::count(grid.extents(), grid.extent(0)) == grid.axes();
  };
  best.knows_order = traces.size() == 1 || best.axes() == 1 || is_stated(best, stated) ||
                     !std::ranges::all_of(best.grids, is_square) || has_even_axes(traces.back(), best.grids.back());
  if (!best.knows_order) best.sides.assign(best.axes(), best.axes() == 2 ? "sqrt(ranks)" : "cbrt(ranks)");
  return best;
}

std::optional<AxisSet> axes_of(const std::vector<int>& members, const Grid& grid) {
  AxisSet axes = 0;
  double size = 1;
  for (int axis = 0; axis < grid.axes(); ++axis) {
    const auto differs = [&](int rank) {
      return grid.coordinate(rank, axis) != grid.coordinate(members.front(), axis);
    };
    if (std::ranges::none_of(members, differs)) continue;
    axes |= axis_set(axis);
    size *= grid.extent(axis);
  }
  return size == std::ssize(members) ? std::optional(axes) : std::nullopt;
}

std::string side_name(int axis) { return "p" + coordinate_name(axis); }

}  // namespace overlapsim::recorded
