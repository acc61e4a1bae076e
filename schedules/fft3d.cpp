// Distributed 3D FFTs, decomposed as by Aoki, Imamura, Yokokawa and Hirota.

#include <algorithm>
#include <cmath>
#include <optional>

#include "schedules/pipeline.hpp"
#include "schedules/split.hpp"

namespace overlapsim {
namespace {

const std::map<std::string, std::string> fft_stages{{"pack", "pack and unpack messages"},
                                                    {"pointwise", "product at each point"},
                                                    {"fft_x", "FFT along x"},
                                                    {"fft_y", "FFT along y"},
                                                    {"fft_z", "FFT along z"},
                                                    {"transpose_x", "all-to-all among the ranks along x"},
                                                    {"transpose_y", "all-to-all among the ranks along y"},
                                                    {"transpose_z", "all-to-all among the ranks along z"},
                                                    {"transpose_xy", "all-to-all among the ranks along x and y"}};

enum class Decomposition { slab, pencil, cube_1d, cube_2d };

const Names<Decomposition> decomposition_names{{"slab", Decomposition::slab},
                                               {"pencil", Decomposition::pencil},
                                               {"cube-1d", Decomposition::cube_1d},
                                               {"cube-2d", Decomposition::cube_2d}};

/// One move of a forward transform of one field on one rank. What does not divide evenly is padded.
struct Move {
  std::string stage;
  double values = 0;  ///< Complex ones, that the rank holds or sends to each other member.
  double flops = 0;   ///< Of FFTs.
  AxisSet axes = 0;   ///< Of a transpose.
  int group = 0;      ///< Its size; 0 for FFTs.
};

double share(double count, int parts) { return std::ceil(count / parts); }

/// Their Table 1, with a link for each rank, for so many `transforms` of `bytes` each.
TransposeBounds aoki_bounds(Decomposition decomposition, double transforms, double bytes, double ranks) {
  const auto form = [&](double collectives, double messages, double share_of_bytes) {
    return ClosedForm{transforms * collectives, transforms * messages, transforms * share_of_bytes * bytes};
  };
  const double square_side = std::sqrt(ranks);
  const double cube_side = std::cbrt(ranks);
  const double cube_face = cube_side * cube_side;
  if (decomposition == Decomposition::slab) return {form(1, ranks, 1 / ranks), form(0, 3 * cube_side, 1.5 / cube_face)};
  if (decomposition == Decomposition::pencil) {
    return {form(2, 2 * square_side, 2 / ranks), form(0, 4 * std::sqrt(square_side), 2 / std::pow(ranks, 0.75))};
  }
  if (decomposition == Decomposition::cube_1d)
    return {form(5, 5 * cube_side, 5 / ranks), form(0, 5 * cube_side, 2.5 / cube_face)};
  return {form(3, 2 * cube_side + cube_face, 3 / ranks), form(0, 4 * cube_side, 2 / cube_face)};
}

class Fft3d final : public Generator {
 public:
  void declare(Form& form, Graph& graph) override {
    form.shape("grid", grid_, 1, 3, "Points in x, y and z, or one number for a cube").required();
    form.choice("decomposition", decomposition_, decomposition_names,
                "How many axes are split, and how they are transposed");
    declare_split(form, split_, 1, 3, "Ranks: [p], [py, pz] or [px, py, pz]");
    declare_alltoall(form, alltoall_);
    form.rate("element", element_, Dimension::size, "One complex value");
    form.flag("real", is_real_, "Real-to-complex, along x");
    form.count("inverse", inverse_, 0, 1000, "Fields that a step first brings to real space");
    form.number("pointwise_flops", pointwise_flops_, 0, 1e9, "Flops at each point there");
    form.count("forward", forward_, 0, 1000, "Fields that it then transforms forward");
    pipeline_.declare(form);
    form.count("chunks", chunks_, 1, 100'000, "With overlap: pieces that each field is pipelined in");
    declare_efficiency(form, graph, 0.08);
    form.number("copy_flops", copy_flops_, 0, 1e6, "The time to pack or unpack one value, in flops").in_doubt(2);
  }

  Scaling scaling(const Form& /*form*/) const override { return scaling_by_split(split_); }

  GpuForms gpu_forms() const override { return GpuForms::aware_or_staged; }

  void generate(const Form& /*form*/, const JobSize& job, Schedule& schedule) override {
    if (grid_.size() == 2) refuse("schedule.grid: give three numbers, or one for a cube");
    grid_.resize(3, int{grid_.front()});
    if (inverse_ + forward_ == 0) refuse(R"(schedule: "inverse" and "forward" are both 0: ask for a transform)");
    if (split_.empty()) split_.resize(axes());
    if (std::ssize(split_) != axes()) {
      refuse("schedule.split: a {} needs {} numbers", name_of(decomposition_, decomposition_names), axes());
    }
    if (is_open(split_)) split_ = best_of(possible_splits(split_, job), 1).front();
    Graph& graph = schedule.graph;
    set_ranks(graph, split_, "split");
    if (const auto fault = fault_of(split_)) refuse("schedule.split: {}", *fault);
    graph.close_axes = decomposition_ == Decomposition::pencil ? 1 : 0;

    std::vector<Move> moves = forward_moves();
    const double field_values = volume(grid_) * modes_x() / grid_[0];
    graph.rank_memory = element_ * field_values / graph.ranks.size() * (std::max(inverse_, forward_) + 1);
    ProgramBuilder builder(graph);
    add_transforms(builder, {moves.rbegin(), moves.rend()}, inverse_);
    if (pointwise_flops_ > 0) {
      const double points = share(volume(grid_), graph.ranks.size());
      builder.add("pointwise",
                  Compute{{.flops = pointwise_flops_ * points,
                           .memory_traffic = points * element_ / (is_real_ ? 2 : 1) * (inverse_ + forward_)}});
    }
    add_transforms(builder, moves, forward_);
    for_each_action<Compute>(graph, [&](Compute& loop, Task&) { loop.working_set = graph.rank_memory; });

    schedule.facts.stage_meanings = fft_stages;
    schedule.facts.named = {{"decomposition", name_of(decomposition_, decomposition_names)},
                            {"overlap", name_of(pipeline_.overlap, overlap_names)},
                            {"transforms", 1.0 * (inverse_ + forward_)},
                            {"transform_bytes", element_ * field_values}};
    schedule.facts.transpose_bounds =
        aoki_bounds(decomposition_, inverse_ + forward_, element_ * field_values, graph.ranks.size());
    schedule.notes = pipeline_.notes(job.has_helpers(), std::max(inverse_, forward_) * chunks_, "Raise chunks.");
    schedule.leeway = leeway(graph.ranks.size(), job.is_on_gpus);
  }

 private:
  Leeway leeway(int ranks, bool is_on_gpus) const {
    Alternatives decompositions = names_of("decomposition", decomposition_names);
    for (Alternative& alternative : decompositions) alternative.resplit = {{"split"}};
    Alternatives overlaps{{{{"overlap", "none"}}}};
    if (is_on_gpus) overlaps.push_back({{{"overlap", "by-peer"}}});
    for (const std::string overlap : {"partial", "integrated", "nonblocking"}) {
      for (const int chunks : {1, 4, 16}) overlaps.push_back({{{"overlap", overlap}, {"chunks", chunks}}});
    }
    return {{decompositions, other_splits(best_of(factorings(ranks, axes()), 8)), alltoall_alternatives(), overlaps},
            Edits{{"split"}}};
  }

  int axes() const { return std::min(3, static_cast<int>(decomposition_) + 1); }
  int modes_x() const { return is_real_ ? grid_[0] / 2 + 1 : grid_[0]; }

  std::optional<std::string> fault_of(const Shape& split) const {
    const auto too_many = [](int ranks, double most, const char* what) -> std::optional<std::string> {
      if (ranks <= most) return std::nullopt;
      return fmt::format("{} ranks cannot share {:.0f} {}: use fewer there, or split more axes", ranks, most, what);
    };
    if (axes() == 1) return too_many(split[0], std::min(grid_[1], grid_[2]), "planes");
    if (axes() == 2) {
      if (auto fault = too_many(split[0], std::min(modes_x(), grid_[1]), "points of x or y")) return fault;
      return too_many(split[1], std::min(grid_[1], grid_[2]), "points of y or z");
    }
    for (int axis = 0; axis < 3; ++axis) {
      double lines = 1;
      for (int other = 0; other < 3; ++other)
        lines *= other == axis ? 1 : share(other == 0 ? modes_x() : grid_[other], split[other]);
      if (auto fault = too_many(split[axis], std::min<double>(grid_[axis], lines), "points or lines")) return fault;
    }
    return std::nullopt;
  }

  /// Those nearest a square or a cube.
  std::vector<Shape> best_of(std::vector<Shape> splits, std::size_t count) const {
    std::stable_sort(splits.begin(), splits.end(),
                     [](const Shape& one, const Shape& other) { return side_sum(one) < side_sum(other); });
    const Shape nearest = splits.front();
    std::erase_if(splits, [&](const Shape& split) { return fault_of(split).has_value(); });
    if (splits.empty()) return {nearest};
    splits.resize(std::min(splits.size(), count));
    return splits;
  }

  Move fft(int axis, double lines) const {
    const double length = grid_[axis];
    const double values = lines * (axis == 0 ? modes_x() : length);
    return {std::string("fft_") + "xyz"[axis], values,
            lines * (axis == 0 && is_real_ ? 2.5 : 5) * length * std::log2(length)};
  }

  Move transpose(const std::string& name, std::initializer_list<int> axes, double pair_values) const {
    Move move{.stage = "transpose_" + name, .values = pair_values, .group = 1};
    for (const int axis : axes) {
      move.axes |= axis_set(axis);
      move.group *= split_[axis];
    }
    return move;
  }

  std::vector<Move> forward_moves() const {
    const double x = modes_x();
    const double y = grid_[1];
    const double z = grid_[2];
    if (decomposition_ == Decomposition::slab) {
      const double planes = share(z, split_[0]);
      const double rows = share(y, split_[0]);
      return {fft(0, y * planes), fft(1, x * planes), transpose("z", {0}, x * rows * planes), fft(2, x * rows)};
    }
    if (decomposition_ == Decomposition::pencil) {
      const double own_x = share(x, split_[0]);
      const double own_z = share(z, split_[1]);
      return {fft(0, share(y, split_[0]) * own_z), transpose("y", {0}, own_x * share(y, split_[0]) * own_z),
              fft(1, own_x * own_z), transpose("z", {1}, own_x * share(y, split_[1]) * own_z),
              fft(2, own_x * share(y, split_[1]))};
    }
    const double own_x = share(x, split_[0]);
    const double own_y = share(y, split_[1]);
    const double own_z = share(z, split_[2]);
    const double lines_x = share(own_y * own_z, split_[0]);
    const double lines_y = share(own_x * own_z, split_[1]);
    const double lines_z = share(own_x * own_y, split_[2]);
    const Move to_x = transpose("x", {0}, share(grid_[0], split_[0]) * lines_x / (is_real_ ? 2 : 1));
    const Move to_y = transpose("y", {1}, own_y * lines_y);
    const Move to_z = transpose("z", {2}, own_z * lines_z);
    if (decomposition_ == Decomposition::cube_2d) {
      const Move to_xy = transpose("xy", {0, 1}, share(own_x * own_y * own_z, split_[0] * split_[1]));
      return {to_x, fft(0, lines_x), to_xy, fft(1, lines_y), to_z, fft(2, lines_z)};
    }
    return {to_x, fft(0, lines_x), transpose("x", {0}, own_x * lines_x), to_y, fft(1, lines_y), to_y,
            to_z, fft(2, lines_z)};
  }

  /// An FFT or a copy reads and writes each value once.
  void add_transforms(ProgramBuilder& builder, const std::vector<Move>& moves, int fields) const {
    using enum PipelineStage::Role;
    const int pieces = pipeline_.overlap == Overlap::none || pipeline_.overlap == Overlap::by_peer ? 1 : chunks_;
    std::vector<PipelineStage> stages{{feeds, {}}};
    for (const Move& move : moves) {
      const double values = move.values / pieces;
      if (move.group == 0) {
        stages.back().tasks.push_back(
            {move.stage, Compute{{.flops = move.flops / pieces, .memory_traffic = 2 * element_ * values}}});
      } else if (move.group > 1) {
        const Compute copy =
            copying(Cost{.flops = copy_flops_, .memory_traffic = 2 * element_} * (values * move.group));
        if (stages.back().role != feeds) stages.push_back({feeds, {}});
        stages.back().tasks.push_back({"pack", copy});
        stages.push_back(
            {transposes,
             {{move.stage, Collective{CollectiveOp::alltoall, {move.axes}, element_ * values, alltoall_}}}});
        stages.push_back({follows, {{"pack", copy}}});
      }
    }
    pipeline_.add(builder, stages, fields * pieces, pieces);
  }

  Shape grid_;
  Decomposition decomposition_ = Decomposition::pencil;
  Shape split_;
  Algorithm alltoall_ = Algorithm::library;
  double element_ = 16;
  bool is_real_ = false;
  int inverse_ = 0;
  double pointwise_flops_ = 0;
  int forward_ = 1;
  Pipeline pipeline_;
  int chunks_ = 1;
  double copy_flops_ = 3.3;
};

}  // namespace

std::unique_ptr<Generator> make_fft3d() { return std::make_unique<Fft3d>(); }

}  // namespace overlapsim
