#include "machine/mapping.hpp"

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "base/draw.hpp"

namespace overlapsim {
namespace {

struct Order {
  std::vector<int> axes;  ///< From the fastest.
  int before_core = 0;    ///< So many of them vary faster than the core.
};

std::string upper_case(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  return text;
}

Order read_order(const std::string& text, int axes, bool has_core, const char* key) {
  std::string plain = has_core ? "T" : "";
  for (int axis = 0; axis < axes; ++axis) plain += axis_letter(axis, axes);
  const std::string letters = text.empty() ? plain : spelt_order(upper_case(text), axes);
  if (!std::is_permutation(letters.begin(), letters.end(), plain.begin(), plain.end())) {
    refuse(R"(job.mapping.{}: "{}" must hold each letter of {} once)", key, printable(text), plain);
  }
  Order order;
  for (const char letter : letters) {
    if (letter == 'T') {
      order.before_core = std::ssize(order.axes);
    } else {
      order.axes.push_back(letter - axis_letter(0, axes));
    }
  }
  return order;
}

/// The points of `box` as `order` visits them.
std::vector<int> visit(const Grid& box, const Order& order) {
  std::vector<int> points{0};
  points.reserve(box.size());
  for (const int axis : order.axes) {
    const std::size_t done = points.size();
    for (int place = 1; place < box.extent(axis); ++place) {
      for (std::size_t index = 0; index < done; ++index) points.push_back(points[index] + place * box.stride(axis));
    }
  }
  return points;
}

std::vector<int> morton_curve(const Grid& box) {
  std::vector<std::pair<std::uint64_t, int>> keyed(box.size());
  for (int point = 0; point < box.size(); ++point) {
    unsigned next_bit = 0;
    for (unsigned level = 0; level < 24; ++level) {
      for (int axis = 0; axis < box.axes(); ++axis) {
        if (box.extent(axis) <= (1 << level)) continue;
        keyed[point].first |= (static_cast<std::uint64_t>(box.coordinate(point, axis)) >> level & 1U) << next_bit++;
      }
    }
    keyed[point].second = point;
  }
  std::sort(keyed.begin(), keyed.end());
  std::vector<int> curve(keyed.size());
  std::transform(keyed.begin(), keyed.end(), curve.begin(), [](const auto& entry) { return entry.second; });
  return curve;
}

void permute(std::vector<int>& points, const Grid& box, const Permutation& step) {
  if (step.kind == Permutation::Kind::zorder) {
    const std::vector<int> curve = morton_curve(box);
    for (int& point : points) point = curve[point];
    return;
  }
  if (std::max(step.axis, step.along) >= box.axes()) {
    refuse("job.mapping.permute: the job's block has only {} axes, numbered from 0", box.axes());
  }
  for (int& point : points) {
    const std::int64_t place = box.coordinate(point, step.along);
    const std::int64_t wave = step.stride - std::abs(place % (2 * step.stride) - step.stride);
    // Rubik rounds a zigzag up: slope 1 and stride 2 give 0, 1, 1, 1, 0.
    const std::int64_t height = step.slope * wave;
    const std::int64_t shift = step.kind == Permutation::Kind::tilt
                                   ? step.slope * place
                                   : height / step.stride + (height % step.stride > 0 ? 1 : 0);
    point = box.neighbour(point, step.axis, static_cast<int>(shift % box.extent(step.axis)));
  }
}

/// Where each point of `inner`, stretched by `scale`, lies in `outer`.
std::vector<int> embed(std::vector<int> points, const Grid& inner, const Shape& scale, const Grid& outer) {
  for (int& point : points) {
    int moved = 0;
    for (int axis = 0; axis < inner.axes(); ++axis)
      moved += inner.coordinate(point, axis) * scale[axis] * outer.stride(axis);
    point = moved;
  }
  return points;
}

/// Every node of the block, in the order in which ranks reach them.
std::vector<int> node_sequence(const Mapping& mapping, const Grid& block, const Grid& box, const Order& order) {
  Shape tile_counts = block.extents();
  for (int axis = 0; axis < block.axes(); ++axis) tile_counts[axis] /= box.extent(axis);
  const Grid tiles(tile_counts);
  const Order tile_order = read_order(mapping.tile_order, block.axes(), false, "tile_order");
  const auto is_inner = [&](const Permutation& step) { return step.within == Permutation::Scope::tile; };
  if (!std::is_partitioned(mapping.permutations.begin(), mapping.permutations.end(), is_inner) && tiles.size() > 1) {
    refuse("job.mapping.permute: list the steps within a tile before those within the block");
  }

  std::vector<int> inside = visit(box, order);
  for (const Permutation& step : mapping.permutations) {
    if (is_inner(step) || tiles.size() == 1) permute(inside, box, step);
  }
  inside = embed(inside, box, Shape(block.axes(), 1), block);
  std::vector<int> sequence;
  sequence.reserve(block.size());
  for (const int corner : embed(visit(tiles, tile_order), tiles, box.extents(), block)) {
    for (const int offset : inside) sequence.push_back(corner + offset);
  }
  for (const Permutation& step : mapping.permutations) {
    if (!is_inner(step) && tiles.size() > 1) permute(sequence, block, step);
  }
  return sequence;
}

Grid tile_box(const Mapping& mapping, const Grid& block) {
  if (mapping.kind != MappingKind::tile) return block;
  const auto divides = [](int side, int extent) { return extent % side == 0; };
  if (!std::equal(mapping.box.begin(), mapping.box.end(), block.extents().begin(), block.extents().end(), divides)) {
    refuse("job.mapping.box: {} must divide the job's block, {}, on each axis: change the box or job.shape",
           shape_text(mapping.box), shape_text(block.extents()));
  }
  return Grid(mapping.box);
}

}  // namespace

std::vector<int> Allocation::free_nodes() const {
  std::vector<int> result;
  for (int node = 0; node < block.size(); ++node) {
    if (!is_hole[node]) result.push_back(node);
  }
  return result;
}

char axis_letter(int axis, int axes) { return static_cast<char>((axes <= 3 ? 'X' : 'A') + axis); }

std::string spelt_order(std::string letters, int axes) {
  if (axes > 3) std::reverse(letters.begin(), letters.end());
  return letters;
}

std::vector<int> map_ranks(const Mapping& mapping, const Allocation& allocation) {
  const Grid box = tile_box(mapping, allocation.block);
  const Order order = read_order(mapping.order, box.axes(), true, "order");
  std::vector<int> nodes = node_sequence(mapping, allocation.block, box, order);
  std::erase_if(nodes, [&](int node) { return allocation.is_hole[node]; });
  nodes.resize(allocation.nodes);

  // So many nodes get a rank each before the first of them gets its second.
  int run = 1;
  for (int turn = 0; turn < order.before_core; ++turn) run *= box.extent(order.axes[turn]);
  std::vector<int> node_of;
  for (int first = 0; first < allocation.nodes; first += run) {
    for (int core = 0; core < allocation.ranks_per_node; ++core) {
      node_of.insert(node_of.end(), nodes.begin() + first, nodes.begin() + std::min(first + run, allocation.nodes));
    }
  }
  node_of.resize(allocation.ranks);
  for (int rank = allocation.ranks - 1; mapping.kind == MappingKind::random && rank > 0; --rank) {
    std::swap(node_of[rank], node_of[static_cast<int>(draw({mapping.seed, rank}) * (rank + 1))]);
  }
  return node_of;
}

std::string mapping_text(const Mapping& mapping) {
  std::string text = name_of(mapping.kind, mapping_names);
  if (mapping.kind == MappingKind::tile) text += " " + shape_text(mapping.box);
  if (!mapping.order.empty()) text += " " + upper_case(mapping.order);
  if (!mapping.tile_order.empty()) text += ", tiles in " + upper_case(mapping.tile_order);
  for (const Permutation& step : mapping.permutations) text += ", " + name_of(step.kind, permutation_names);
  if (mapping.kind == MappingKind::file) text += " " + mapping.file.filename().string();
  return text;
}

}  // namespace overlapsim
