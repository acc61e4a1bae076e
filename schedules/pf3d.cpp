// The laser-plasma code pF3D: Langer et al., LLNL-PROC-547711 (2012).

#include <cmath>

#include "base/limits.hpp"
#include "graph/builder.hpp"
#include "schedules/split.hpp"

namespace overlapsim {
namespace {

/// One zone of a light wave is a complex value in single precision.
constexpr double wave_bytes = 8;

const std::map<std::string, std::string> pf3d_stages{{"transpose_x", "all-to-all among the ranks along x"},
                                                     {"fft_x", "FFT along x"},
                                                     {"transpose_y", "all-to-all among the ranks along y"},
                                                     {"fft_y", "FFT along y"},
                                                     {"coupling", "couple the light waves"},
                                                     {"advect", "pass a plane to the neighbours along z"},
                                                     {"hydro_halo", "halo exchange of the hydrodynamics"},
                                                     {"hydro", "the hydrodynamics"},
                                                     {"checkpoint", "write a checkpoint"},
                                                     {"parity", "exchange the checkpoint's parity"}};

class Pf3d final : public Generator {
 public:
  void declare(Form& form, Graph& graph) override {
    declare_split(form, split_, 2, 3, "Ranks [np, nq, nr]. Without nr, slabs are added until job.nodes is full");
    form.shape("cells", cells_, 3, 3, "Zones of one rank").required();
    declare_alltoall(form, alltoall_);
    declare_efficiency(form, graph, 0.08);
    form.number("coupling_flops", coupling_flops_, 0, 1e9, "Flops for one zone in one light step, beside the FFT")
        .in_doubt(3);
    form.quantity("coupling_traffic", coupling_traffic_, Dimension::size, "And its memory traffic");
    Form& hydro = form.section("hydro", "The hydrodynamics step");
    hydro.count("every", hydro_every_, 0, limits::steps, "Light steps between two; 0 for light steps alone");
    hydro.quantity("bytes_per_cell", hydro_bytes_, Dimension::size, "What one zone of a face sends");
    hydro.number("flops", hydro_flops_, 0, 1e9, "Flops for one zone");
    hydro.quantity("traffic", hydro_traffic_, Dimension::size, "Memory traffic for one zone");
    Form& checkpoint = form.section("checkpoint", "Defensive output");
    checkpoint.count("every", checkpoint_every_, 1, limits::steps, "Light steps between two").required();
    checkpoint.quantity("bytes", checkpoint_bytes_, Dimension::size, "What one rank writes").required();
    checkpoint.choice("to", store_, store_names,
                      "The shared file system, or node memory with a parity exchange, as SCR does");
  }

  /// More nodes take more slabs of the same shape.
  Scaling scaling(const Form& /*form*/) const override {
    return split_.size() == 3 ? scaling_by_split(split_, {"split", Shape{split_[0], split_[1]}}) : Scaling();
  }

  void generate(const Form& /*form*/, const JobSize& job, Schedule& schedule) override {
    split_.resize(3);
    if (is_open(split_)) split_ = even_split(split_, job);
    Graph& graph = schedule.graph;
    set_ranks(graph, split_, "split");
    graph.close_axes = 2;
    check_task_count(7.0 * cells_[2]);

    ProgramBuilder builder(graph);
    for (int plane = 0; plane < cells_[2]; ++plane) {
      add_fft(builder, 0, "x");
      add_fft(builder, 1, "y");
      builder.add("coupling",
                  sweep(Cost{.flops = coupling_flops_, .memory_traffic = coupling_traffic_} * plane_zones()));
    }
    add_faces(builder, "advect", 2, wave_bytes * plane_zones());
    if (hydro_every_ > 0) add_hydro(builder);
    if (checkpoint_every_ > 0) add_checkpoint(builder);
    schedule.facts.stage_meanings = pf3d_stages;
    schedule.leeway.choices = {alltoall_alternatives()};
  }

 private:
  double plane_zones() const { return 1.0 * cells_[0] * cells_[1]; }

  /// A zone is not touched again until all the rank's others have been.
  Compute sweep(const Cost& cost) const { return {.cost = cost, .working_set = coupling_traffic_ * volume(cells_)}; }

  /// From the checkerboard to whole lines, and back (Fig. 3).
  void add_fft(ProgramBuilder& builder, int axis, const std::string& name) const {
    const Collective transpose{
        CollectiveOp::alltoall, {axis_set(axis)}, wave_bytes * plane_zones() / split_[axis], alltoall_};
    builder.add("transpose_" + name, transpose);
    const double plane_and_buffer = 2 * wave_bytes * plane_zones();
    builder.add("fft_" + name,
                Compute{.cost = {.flops = 5 * plane_zones() * std::log2(1.0 * cells_[axis] * split_[axis]),
                                 .memory_traffic = plane_and_buffer},
                        .working_set = plane_and_buffer});
    builder.add("transpose_" + name, transpose);
  }

  /// The light enters and leaves along z, which so has walls.
  void add_faces(ProgramBuilder& builder, const std::string& stage, int axis, double bytes) const {
    if (split_[axis] == 1) return;
    for (const int shift : {1, -1}) builder.add(stage, Exchange{bytes, axis, shift, axis != 2});
  }

  void add_hydro(ProgramBuilder& builder) const {
    builder.run_every(hydro_every_, hydro_every_ - 1);
    for (int axis = 0; axis < 3; ++axis)
      add_faces(builder, "hydro_halo", axis, hydro_bytes_ * volume(cells_) / cells_[axis]);
    builder.add("hydro", sweep(Cost{.flops = hydro_flops_, .memory_traffic = hydro_traffic_} * volume(cells_)));
  }

  /// In a parity set of n, each member passes on n - 1 pieces of 1 / (n - 1) of its data: all of it once.
  void add_checkpoint(ProgramBuilder& builder) const {
    builder.run_every(checkpoint_every_, checkpoint_every_ - 1);
    builder.add("checkpoint", Write{checkpoint_bytes_, store_});
    if (store_ == Store::memory) builder.add("parity", Exchange{checkpoint_bytes_, split_[2] > 1 ? 2 : 1, 1});
  }

  Shape split_;
  Shape cells_;
  Algorithm alltoall_ = Algorithm::library;
  double coupling_flops_ = 100;
  double coupling_traffic_ = 64;
  int hydro_every_ = 50;
  double hydro_bytes_ = 20;
  double hydro_flops_ = 500;
  double hydro_traffic_ = 160;
  int checkpoint_every_ = 0;
  double checkpoint_bytes_ = 0;
  Store store_ = Store::file_system;
};

}  // namespace

std::unique_ptr<Generator> make_pf3d() { return std::make_unique<Pf3d>(); }

}  // namespace overlapsim
