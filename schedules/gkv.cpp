// The gyrokinetic code GKV: Maeyama et al., Plasma and Fusion Research 8, 1403150 (2013).

#include <algorithm>
#include <cmath>
#include <optional>
#include <tuple>

#include "base/limits.hpp"
#include "schedules/pipeline.hpp"
#include "schedules/split.hpp"

namespace overlapsim {
namespace {

const std::map<std::string, std::string> gkv_stages{{"in", "copy the modes into padded arrays"},
                                                    {"if_x", "inverse FFT along x"},
                                                    {"tr_xy", "transpose from x to y"},
                                                    {"if_y", "inverse FFT along y"},
                                                    {"rsc", "product in real space"},
                                                    {"ff_y", "forward FFT along y"},
                                                    {"tr_yx", "transpose from y to x"},
                                                    {"ff_x", "forward FFT along x"},
                                                    {"out", "copy the modes back"},
                                                    {"halo_mu", "halo exchange along mu"},
                                                    {"halo_zv", "halo exchange along z and v"},
                                                    {"linear", "the linear terms"},
                                                    {"field", "allreduce and halo of the field"}};

constexpr int runge_kutta_stages = 4;
constexpr int halo_width = 2;
constexpr double real_bytes = 8;
constexpr double complex_bytes = 16;

/// Of the split. The grid has x and y in place of `wave`.
enum Axis { wave, z, v, mu };

class Gkv final : public Generator {
 public:
  void declare(Form& form, Graph& graph) override {
    form.shape("grid", grid_, 5, 5, "Points in x, y, z, v and mu, in real space").required();
    declare_split(form, split_, 4, 4, "Ranks along wave number, z, v and mu");
    form.count("modes_y", modes_y_, 1, 1'000'000'000, "Modes in y that travel").otherwise("5/16 of y");
    pipeline_.declare(form);
    form.choice("scope", is_whole_step_, {{"exb", false}, {"step", true}},
                "The ExB term alone, or the whole time step");
    declare_alltoall(form, alltoall_);
    declare_efficiency(form, graph, 0.0972);
    form.number("copy_flops", copy_flops_, 0, 1e6, "in and out: the time to copy one complex value, in flops");
    form.number("linear_flops", linear_flops_, 0, 1e6,
                "The linear terms and the field: flops for one mode in one stage")
        .in_doubt(3);
    form.quantity("linear_traffic", linear_traffic_, Dimension::size, "And their memory traffic");
    form.flag("whole_planes", whole_planes_, "Threads take FFT loops a whole plane at a time");
    Form& costs = form.section("costs", "Measured wall time per step without overlap, in place of the model's");
    for (const char* stage : {"in", "if_x", "tr_xy", "if_y", "rsc", "ff_y", "tr_yx", "ff_x", "out"}) {
      costs.quantity(stage, costs_[stage] = -1, Dimension::time, "That stage's time").otherwise("modelled");
    }
    costs.count("threads", measured_threads_, 1, limits::cores, "The threads they were measured with")
        .otherwise("the job's");
  }

  /// Measured costs hold for one split alone.
  Scaling scaling(const Form& form) const override {
    return form.given("costs") ? Scaling() : scaling_by_split(split_);
  }

  GpuForms gpu_forms() const override { return GpuForms::aware_or_staged; }

  void generate(const Form& form, const JobSize& job, Schedule& schedule) override {
    if (modes_y_ == 0) modes_y_ = std::max(1, static_cast<int>(5.0 * grid_[1] / 16));
    split_.resize(4);
    if (is_open(split_)) split_ = choose_split(job);
    if (const auto fault = fault_of(split_)) refuse("schedule.split: {}", *fault);
    Graph& graph = schedule.graph;
    set_ranks(graph, split_, "split");
    graph.close_axes = 1;
    const bool has_costs = std::any_of(costs_.begin(), costs_.end(), [](const auto& cost) { return cost.second >= 0; });
    if (has_costs && (job.is_on_gpus || pipeline_.overlap == Overlap::by_peer))
      refuse("schedule.costs were measured on threads and with whole transposes: leave them out");
    if (job.is_on_gpus) graph.rank_memory = rank_memory();
    if (has_costs && measured_threads_ == 0) {
      schedule.fault_across_threads =
          "schedule.costs would be taken as measured anew at each thread count: add costs.threads, the count that they "
          "were measured with";
    }
    if (measured_threads_ == 0) measured_threads_ = job.threads;
    measured_speed_up_ = graph.speed_up(measured_threads_) /
                         (graph.thread_scaling.empty() && measured_threads_ == job.threads ? job.span_factor : 1);

    ProgramBuilder builder(graph);
    for (int stage = 0; stage < runge_kutta_stages; ++stage) {
      if (is_whole_step_) add_linear_terms(builder);
      pipeline_.add(builder, exb_stages(), local(mu));
      if (is_whole_step_) add_field(builder);
    }

    schedule.facts.named = {{"overlap", name_of(pipeline_.overlap, overlap_names)}, {"pipelined", 1.0 * local(mu)}};
    schedule.facts.stage_meanings = gkv_stages;
    schedule.facts.pipeline_ends = {{"in", "if_x", "ff_x", "out"}, local(mu)};
    schedule.notes = pipeline_.notes(job.has_helpers(), local(mu), "Leave each rank more points of mu.");
    schedule.leeway = leeway(form, graph.ranks.size(), job.is_on_gpus);
  }

 private:
  Leeway leeway(const Form& form, int ranks, bool is_on_gpus) const {
    // By peer, a step has several tasks for each rank of a transpose, which is slow to simulate.
    Names<Overlap> overlaps = overlap_names;
    if (!is_on_gpus) std::erase_if(overlaps, [](const auto& named) { return named.second == Overlap::by_peer; });
    Leeway leeway{{names_of("overlap", overlaps)}};
    leeway.polling = polling_with({"overlap", "nonblocking"});
    leeway.equal_parts = runge_kutta_stages;
    if (form.given("costs")) return leeway;
    leeway.choices.push_back(alltoall_alternatives());
    if (!is_whole_step_) {
      // The ExB term alone has no halos, so splitting z, v and mu further would seem free.
      leeway.for_other_ranks = Edits{{"split", Shape{0, split_[z], split_[v], split_[mu]}}};
      return leeway;
    }
    leeway.for_other_ranks = Edits{{"split"}};
    std::vector<Shape> splits = factorings(ranks, 4);
    std::erase_if(splits, [&](const Shape& split) { return fault_of(split) || !is_near(split); });
    leeway.choices.push_back(other_splits(splits));
    return leeway;
  }

  int points(Axis axis) const { return grid_[axis + 1]; }
  int local(Axis axis) const { return points(axis) / split_[axis]; }
  double local_x() const { return ceil_div(grid_[0], split_[wave]); }
  double local_modes_y() const { return ceil_div(modes_y_, split_[wave]); }
  double local_modes() const { return (2 * std::floor(5.0 * grid_[0] / 16) + 1) * local_modes_y(); }

  std::optional<std::string> fault_of(const Shape& split) const {
    if (split[wave] > std::min(modes_y_, grid_[0])) {
      return fmt::format("{} ranks cannot share {} modes in y and {} points in x: use fewer", split[wave], modes_y_,
                         grid_[0]);
    }
    for (const auto& [axis, name] : {std::pair{z, "z"}, {v, "v"}, {mu, "mu"}}) {
      if (points(axis) % split[axis] != 0) {
        return fmt::format("{} ranks do not divide the {} points of {}: choose a divisor", split[axis], points(axis),
                           name);
      }
      if (is_whole_step_ && split[axis] > 1 && points(axis) / split[axis] < halo_width) {
        return fmt::format("the halo is {} points wide, but a rank has one point of {}: use fewer ranks there",
                           halo_width, name);
      }
    }
    return std::nullopt;
  }

  bool is_near(const Shape& split) const {
    double doublings = 0;
    for (int axis = 0; axis < 4; ++axis) doublings += std::abs(std::log2(1.0 * split[axis] / split_[axis]));
    return doublings < 2.5;
  }

  /// As in the paper's runs: 8 points of z, v and mu a rank while that leaves it 4 modes, and few ranks a transpose.
  Shape choose_split(const JobSize& job) const {
    std::vector<Shape> splits = possible_splits(split_, job);
    std::erase_if(splits, [&](const Shape& split) { return fault_of(split).has_value(); });
    if (splits.empty())
      refuse("schedule.split: no split of this grid has {} ranks: change job.nodes", job.offered_ranks());
    const auto demerit = [&](const Shape& split) {
      int thinnest = 8;
      for (const Axis axis : {z, v, mu})
        thinnest = std::min(thinnest, split[axis] > 1 ? points(axis) / split[axis] : 8);
      return std::tuple(4 * split[wave] > modes_y_, -thinnest, split[wave], split[mu], split[v]);
    };
    return *std::min_element(splits.begin(), splits.end(),
                             [&](const Shape& one, const Shape& other) { return demerit(one) < demerit(other); });
  }

  /// Of one mu point in one Runge-Kutta stage; negative if the stage is modelled.
  double measured(const std::string& stage) const { return costs_.at(stage) / runge_kutta_stages / local(mu); }

  /// The real-space planes of one mu point, or without a pipeline, of all.
  double exb_working_set() const {
    const double planes = 3.0 * local(z) * local(v) + 2.0 * local(z);
    return real_bytes * local_x() * grid_[1] * planes * (pipeline_.overlap == Overlap::none ? local(mu) : 1);
  }

  /// An estimate: the distribution, three Runge-Kutta copies of it, and the planes in real space.
  double rank_memory() const {
    return 4 * complex_bytes * local_modes() * local(z) * local(v) * local(mu) + exb_working_set();
  }

  StagedTask sweep(const std::string& stage, int planes, Compute task) const {
    task.cost = task.cost * planes;
    task.working_set = exb_working_set();
    if (whole_planes_) task.chunks = planes;
    if (measured(stage) >= 0) {
      task.counted_flops = task.useful_flops();
      // The measured time holds the wait for the last planes already.
      const double busy = whole_planes_ ? 1.0 * planes / ceil_div(planes, measured_threads_) / measured_threads_ : 1;
      task.cost = {.work = measured(stage) * measured_speed_up_ * busy};
      task.working_set = 0;
    }
    return {stage, task};
  }

  Tasks transpose(const std::string& stage, const std::vector<int>& plane_counts) const {
    Tasks tasks;
    for (const int planes : plane_counts) {
      Collective task{
          CollectiveOp::alltoall, {axis_set(wave)}, complex_bytes * local_modes_y() * local_x() * planes, alltoall_};
      if (measured(stage) >= 0) task.measured_time = tasks.empty() ? measured(stage) : 0;
      tasks.push_back({stage, task});
    }
    return tasks;
  }

  /// One mu point. Two derivatives go to real space, of the distribution (a plane for each z and v) and of the
  /// potential (one for each z), and their Poisson bracket comes back.
  std::vector<PipelineStage> exb_stages() const {
    using enum PipelineStage::Role;
    if (1.0 * local(z) * local(v) > 1e8)
      refuse("schedule.grid: a rank's planes are past the limit of 1e8: split z and v more");
    const int planes = local(z) * local(v);
    const int inward = 2 * (planes + local(z));
    const double x = grid_[0];
    const double y = grid_[1];
    // The bytes of one plane: as modes, padded along x, and in real space. A stage reads one form and writes the next.
    const double modes = complex_bytes * local_modes();
    const double padded = complex_bytes * local_modes_y() * x;
    const double real = real_bytes * local_x() * y;
    const Compute fft_x{{.flops = local_modes_y() * 5 * x * std::log2(x), .memory_traffic = 2 * padded}};
    const Compute fft_y{{.flops = local_x() * 2.5 * y * std::log2(y), .memory_traffic = padded + real}};
    const Compute bracket{{.flops = 3 * local_x() * y, .memory_traffic = 5 * real}};  // Of four derivatives.
    return {
        {feeds,
         {sweep("in", inward, copying({.flops = copy_flops_ * local_modes_y() * x, .memory_traffic = modes + padded})),
          sweep("if_x", inward, fft_x)}},
        {transposes, transpose("tr_xy", {planes, planes, local(z), local(z)})},
        {follows, {sweep("if_y", inward, fft_y)}},
        {between, {sweep("rsc", planes, bracket)}},
        {feeds, {sweep("ff_y", planes, fft_y)}},
        {transposes, transpose("tr_yx", {planes})},
        {follows,
         {sweep("ff_x", planes, fft_x),
          sweep("out", planes, copying({.flops = copy_flops_ * local_modes(), .memory_traffic = padded + modes}))}}};
  }

  void append_halo(Tasks& tasks, const std::string& stage, Axis axis, double face_points) const {
    if (split_[axis] == 1) return;
    const double bytes = complex_bytes * local_modes() * face_points * halo_width;
    for (const int shift : {1, -1}) tasks.push_back({stage, Exchange{bytes, axis, shift, axis == z}});
  }

  void add_linear_terms(ProgramBuilder& builder) const {
    const double planes = 1.0 * local(z) * local(v);
    Tasks across_mu;
    append_halo(across_mu, "halo_mu", mu, planes);
    builder.add_nonblocking(across_mu);
    for (int point = 0; point < local(mu); ++point) {
      Tasks faces;
      append_halo(faces, "halo_zv", z, local(v));
      append_halo(faces, "halo_zv", v, local(z));
      builder.add_nonblocking(faces);
      const Cost cost = Cost{.flops = linear_flops_, .memory_traffic = linear_traffic_} * (local_modes() * planes);
      builder.add("linear", Compute{.cost = cost, .working_set = cost.memory_traffic * local(mu)});
    }
  }

  void add_field(ProgramBuilder& builder) const {
    const double bytes = complex_bytes * local_modes() * local(z);
    builder.add("field", Collective{CollectiveOp::allreduce, {axis_set(v) | axis_set(mu)}, bytes});
    Tasks potential;
    append_halo(potential, "field", z, 1);
    builder.add_nonblocking(potential);
  }

  Shape grid_;
  Shape split_;
  int modes_y_ = 0;
  Pipeline pipeline_;
  bool is_whole_step_ = false;
  Algorithm alltoall_ = Algorithm::library;
  double copy_flops_ = 3.36;
  double linear_flops_ = 588;
  double linear_traffic_ = 160;
  bool whole_planes_ = false;
  std::map<std::string, double> costs_;
  int measured_threads_ = 0;
  double measured_speed_up_ = 1;
};

}  // namespace

std::unique_ptr<Generator> make_gkv() { return std::make_unique<Gkv>(); }

}  // namespace overlapsim
