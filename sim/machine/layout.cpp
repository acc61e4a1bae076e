#include "machine/layout.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "machine/mapping.hpp"
#include "machine/tofu.hpp"

namespace overlapsim {
namespace {

Shape times(Shape shape, const Shape& factors) {
  std::transform(shape.begin(), shape.end(), factors.begin(), shape.begin(), std::multiplies<>());
  return shape;
}

Shape over(Shape shape, const Shape& factors) {
  std::transform(shape.begin(), shape.end(), factors.begin(), shape.begin(), std::divides<>());
  return shape;
}

/// The grid that runs of `run` consecutive ranks form, if they are boxes of it: 8x6 in runs of 16 is 1x3.
std::optional<Shape> grid_of_runs(Shape split, int run) {
  for (int& extent : split) {
    const int taken = std::min(extent, run);
    if (extent % taken != 0 || run % taken != 0) return std::nullopt;
    extent /= taken;
    run /= taken;
  }
  return run == 1 ? std::optional(split) : std::nullopt;
}

struct Tiling {
  Shape counts;
  std::string order;            ///< From the fastest axis; empty if that is the machine's order.
  std::optional<Shape> grid{};  ///< Of the ranks, in tiles, if the block has its sides.
};

/// Gives each axis of `grid` a machine axis of its own, in their order if that fits.
std::optional<Tiling> match(Shape grid, const Shape& room, bool may_reorder) {
  const int axes = std::ssize(room);
  if (std::ssize(grid) > axes) std::erase(grid, 1);
  if (std::ssize(grid) > axes) return std::nullopt;
  grid.resize(axes, 1);
  Shape home(axes);
  std::iota(home.begin(), home.end(), 0);
  do {
    Tiling tiling{Shape(axes), "", grid};
    Shape split_homes;
    for (int axis = 0; axis < axes; ++axis) {
      tiling.counts[home[axis]] = grid[axis];
      tiling.order += axis_letter(home[axis], axes);
      if (grid[axis] > 1) split_homes.push_back(home[axis]);
    }
    const bool keeps_order = std::is_sorted(split_homes.begin(), split_homes.end());
    if (keeps_order) tiling.order.clear();
    if (fits(tiling.counts, room) && (keeps_order || may_reorder)) return tiling;
  } while (std::next_permutation(home.begin(), home.end()));
  return std::nullopt;
}

class TorusLayout {
 public:
  TorusLayout(const NetworkSpec& network, const Job& job, const RankGrid& ranks, int block_nodes)
      : job_(job), ranks_(ranks), block_nodes_(block_nodes), room_(job.shape.empty() ? network.shape : job.shape) {
    const Mapping& asked = job.mapping;
    const bool has_coordinates =
        asked.kind == MappingKind::file && asked.format != MapFormat::slurm && asked.format != MapFormat::cray;
    const bool names_places = has_coordinates || asked.kind == MappingKind::tile || !job.holes.at.empty();
    if (!is_tofu(network) || !job.shape.empty() || names_places) return;
    if (block_nodes > 1 && block_nodes < network.rings_from) unit_ = network.unit;
    if (asked.kind != MappingKind::order && asked.permutations.empty()) tofu_ = &network;
  }

  Layout choose() const {
    const Mapping& asked = job_.mapping;
    const bool is_free = asked.kind == MappingKind::automatic && !ranks_.stays_linear;
    if (is_free) {
      if (const auto boxed = boxes_for_close_axes()) return *boxed;
    }
    const Shape box = asked.kind == MappingKind::tile ? asked.box : Shape(room_.size(), 1);
    if (box.size() != room_.size()) refuse("job.mapping.box: give one number for each of the {} axes", room_.size());
    const auto tiling = lay_tiles(box, is_free);
    if (!tiling) {
      refuse("job.mapping.box: {} nodes do not fit {} in boxes of {}: choose a box that divides it", block_nodes_,
             shape_text(room_), shape_text(box));
    }
    Layout layout{block_of(box, *tiling), asked};
    if (const auto sheet = as_two_axes(*tiling)) return {*sheet, asked};
    if (!tiling->order.empty())
      layout.mapping = {.kind = MappingKind::order, .order = spelt_order("T" + tiling->order, std::ssize(room_))};
    return layout;
  }

 private:
  Shape block_of(const Shape& box, const Tiling& tiling) const {
    return job_.shape.empty() ? times(box, tiling.counts) : job_.shape;
  }

  /// On Tofu a sheet of nodes is asked for with two axes, which fold it into a compact box.
  std::optional<Shape> as_two_axes(const Tiling& tiling) const {
    if (tofu_ == nullptr || !tiling.grid) return std::nullopt;
    Shape sides = *tiling.grid;
    std::erase(sides, 1);
    return sides.size() == 2 && fold_into_tofu(*tofu_, sides) ? std::optional(sides) : std::nullopt;
  }

  /// The fewest whole units whose block is about as near a cube as any.
  Shape whole_units() const {
    const Shape room = over(room_, unit_);
    const Grid choices(room);
    const auto demerit = [](const Shape& block) {
      return std::pair(side_sum(block) + *std::max_element(block.begin(), block.end()), volume(block));
    };
    Shape best = times(room, unit_);
    for (int choice = 0; choice < choices.stride(2); ++choice) {
      Shape units{choices.coordinate(choice, 0) + 1, choices.coordinate(choice, 1) + 1, 1};
      units[2] = ceil_div(block_nodes_, static_cast<int>(volume(times(units, unit_))));
      if (units[2] <= room[2] && demerit(times(units, unit_)) < demerit(best)) best = times(units, unit_);
    }
    return best;
  }

  std::optional<Tiling> lay_tiles(const Shape& box, bool may_reorder) const {
    const Shape room = over(room_, box);
    if (volume(room) * volume(box) < block_nodes_) return std::nullopt;
    const int box_nodes = static_cast<int>(volume(box));
    const double run = volume(box) * job_.ranks_per_node;
    const auto grid = run <= volume(ranks_.split) ? grid_of_runs(ranks_.split, static_cast<int>(run)) : std::nullopt;
    if (grid && volume(*grid) * box_nodes == block_nodes_ && ranks_.split.size() > 1) {
      // Boxes in a line or a sheet would make a long block, with a narrow middle for what crosses them.
      const auto split_axes = std::count_if(grid->begin(), grid->end(), [](int extent) { return extent > 1; });
      if (box_nodes == 1 || split_axes == std::ssize(room)) {
        if (auto matched = match(*grid, room, may_reorder)) return matched;
      }
    }
    if (box_nodes == 1 && !unit_.empty() && volume(over(room, unit_)) * volume(unit_) >= block_nodes_)
      return Tiling{whole_units(), ""};
    return Tiling{compact_block(ceil_div(block_nodes_, box_nodes), room), ""};
  }

  /// Boxes of `count` nodes that fit the machine, and divide the block if it is given.
  void list_boxes(int count, Shape& box, std::vector<Shape>& found) const {
    if (box.size() == room_.size()) {
      if (count == 1) found.push_back(box);
      return;
    }
    const int extent = room_[box.size()];
    for (const int side : divisors(count)) {
      if (side > extent || (!job_.shape.empty() && extent % side != 0) || found.size() >= 2000) continue;
      box.push_back(side);
      list_boxes(count / side, box, found);
      box.pop_back();
    }
  }

  std::optional<Layout> boxes_for_close_axes() const {
    const int group = static_cast<int>(volume(Shape(ranks_.split.begin(), ranks_.split.begin() + ranks_.close_axes)));
    const int group_nodes = group / std::gcd(group, job_.ranks_per_node);
    if (group_nodes == 1 || group_nodes >= job_.nodes) return std::nullopt;
    Shape partial;
    std::vector<Shape> boxes;
    list_boxes(group_nodes, partial, boxes);
    std::reverse(boxes.begin(), boxes.end());
    std::stable_sort(boxes.begin(), boxes.end(),
                     [](const Shape& one, const Shape& other) { return side_sum(one) < side_sum(other); });
    std::optional<Layout> best;
    for (const Shape& box : boxes) {
      if (best && side_sum(box) > side_sum(best->mapping.box)) break;
      const auto tiling = lay_tiles(box, true);
      if (!tiling || (best && side_sum(block_of(box, *tiling)) >= side_sum(best->block))) continue;
      best = {block_of(box, *tiling),
              {.kind = MappingKind::tile, .box = box, .tile_order = spelt_order(tiling->order, std::ssize(room_))}};
    }
    return best;
  }

  const Job& job_;
  const RankGrid& ranks_;
  int block_nodes_;
  Shape room_;
  Shape unit_;                         ///< Of Tofu, where a job with no shape of its own gets whole units.
  const NetworkSpec* tofu_ = nullptr;  ///< If the job is free to take two axes of one.
};

void check_shape(const NetworkSpec& network, const Job& job) {
  if (job.shape.empty()) return;
  if (network.topology != TopologyKind::torus) refuse("job.shape: only a torus has shapes: use job.nodes");
  if (is_tofu(network) && job.shape.size() < 3) {
    if (!fold_into_tofu(network, job.shape)) {
      refuse("job.shape: {} cannot be folded into the machine's {}: shrink it, or give three axes",
             shape_text(job.shape), shape_text(network.shape));
    }
  } else if (job.shape.size() != network.shape.size()) {
    refuse("job.shape: it has {} axes, but the machine has {}: give one number for each", job.shape.size(),
           network.shape.size());
  } else if (!fits(job.shape, network.shape)) {
    refuse("job.shape: {} does not fit the machine's {} axis by axis: shrink it, or extend platform.network.shape",
           shape_text(job.shape), shape_text(network.shape));
  }
  if (volume(job.shape) < job.nodes) {
    refuse("job.shape: {} holds {:.0f} nodes, but the job needs {}: enlarge it, or leave it out", shape_text(job.shape),
           volume(job.shape), job.nodes);
  }
}

}  // namespace

Layout choose_layout(const NetworkSpec& network, const Job& job, const RankGrid& ranks) {
  check_shape(network, job);
  const double with_holes = std::ceil((job.nodes + std::ssize(job.holes.at)) / (1 - job.holes.share));
  const double room = job.shape.empty() ? node_count(network) : volume(job.shape);
  const int block_nodes = static_cast<int>(std::min(with_holes, room));
  Layout layout = network.topology == TopologyKind::torus ? TorusLayout(network, job, ranks, block_nodes).choose()
                                                          : Layout{{block_nodes}, job.mapping};
  if (layout.mapping.kind == MappingKind::automatic) layout.mapping.kind = MappingKind::linear;
  return layout;
}

}  // namespace overlapsim
