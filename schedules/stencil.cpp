// Halo exchange. The halo thread and deep halos are those of Fukazawa et al.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "graph/builder.hpp"
#include "schedules/split.hpp"
#include "schedules/stencil_domain.hpp"

namespace overlapsim {
namespace {

const std::map<std::string, std::string> stencil_stages{{"pack", "copy the faces into buffers"},
                                                        {"halo", "exchange the faces with the neighbours"},
                                                        {"unpack", "copy the received faces out"},
                                                        {"sweep", "update all cells"},
                                                        {"interior", "update the cells that need no halo"},
                                                        {"boundary", "update the cells next to the faces"}};

enum class Scheme { blocking, nonblocking, comm_thread, comm_thread_join, halo_thread };

const Names<Scheme> scheme_names{{"blocking", Scheme::blocking},
                                 {"nonblocking", Scheme::nonblocking},
                                 {"comm-thread", Scheme::comm_thread},
                                 {"comm-thread-join", Scheme::comm_thread_join},
                                 {"halo-thread", Scheme::halo_thread}};

class Stencil final : public Generator {
 public:
  void declare(Form& form, Graph& graph) override {
    using enum Dimension;
    declare_split(form, domain_.split, 1, 3, "Ranks along each axis");
    form.shape("cells", domain_.cells, 1, 3,
               "Cells of one rank: weak scaling. One number serves every axis of a split");
    form.shape("grid", domain_.grid, 1, 3, "Or cells of the whole domain: strong scaling");
    form.choice("scheme", scheme_, scheme_names, "How the exchange and the sweep overlap");
    form.custom("bytes_per_cell", FieldType::quantity(size).several("or one a stage"), "What one cell of a face sends",
                [this](const Value& value) {
                  for (const Value& item : value.items()) bytes_per_cell_.push_back(item.quantity(size));
                })
        .required();
    form.quantity("cell_work", cell_.work, time, "One cell in one stage, on one thread or on the GPU").in_doubt(3);
    form.quantity("cell_flops", cell_.flops, flops, "Or its flops");
    declare_efficiency(form, graph, 0.1);
    form.quantity("cell_traffic", cell_.memory_traffic, size, "Memory traffic of one cell in one stage").in_doubt(2);
    form.quantity("cell_memory", cell_memory_, size,
                  "Memory that one cell takes: for the caches, and to check that ranks fit a node")
        .otherwise("cell_traffic, for the caches and on GPUs; there, bytes_per_cell at least");
    form.rate("pack_bandwidth", pack_bandwidth_, bandwidth,
              "The pace at which the master copies faces into their buffers, and again out of them")
        .in_doubt(2);
    form.count("stages", stages_, 1, 1000, "Exchanges and sweeps in one step");
    form.custom("periodic", FieldType::flag().several("or one an axis"), "false puts walls at the ends",
                [this](const Value& value) {
                  for (const Value& item : value.items()) domain_.periodic.push_back(item.flag());
                })
        .otherwise("true");
    form.number("boundary_cost", boundary_cost_, 0, 1000, "How many times more a boundary cell costs when swept apart");
    form.count("width", width_, 1, 1000, "Layers of cells that one stage needs");
    form.count("depth", depth_, 1, 1000, "Stages that one exchange serves");
    form.quantity("poll_every", poll_every_, time, "nonblocking: time between MPI_Test calls in the interior");
    form.flag("whole_planes", whole_planes_, "Threads take a sweep a whole plane of the last axis at a time");
  }

  Scaling scaling(const Form& /*form*/) const override { return domain_.scaling(); }

  GpuForms gpu_forms() const override { return GpuForms::aware_or_staged; }

  void generate(const Form& form, const JobSize& job, Schedule& schedule) override {
    complete(form, job);
    is_on_gpus_ = job.is_on_gpus;
    if (is_on_gpus_ && cell_memory_ == 0)
      cell_memory_ = std::max(cell_.memory_traffic, std::ranges::max(bytes_per_cell_));
    Graph& graph = schedule.graph;
    set_ranks(graph, domain_.split, "split");
    add_programs(graph);

    schedule.facts.stage_meanings = stencil_stages;
    schedule.facts.named = {{"scheme", name_of(scheme_, scheme_names)}};
    if (scheme_ == Scheme::comm_thread_join && !job.has_helpers()) {
      schedule.notes.emplace_back(
          "comm-thread-join hides nothing here: a rank has one thread to work with, which cannot compute while it "
          "communicates. Raise job.threads, or use nonblocking.");
    }
    schedule.leeway = leeway(graph, form.given("steps"));
  }

 private:
  Leeway leeway(const Graph& graph, bool has_steps) const {
    Leeway leeway{{names_of("scheme", scheme_names), depths(has_steps ? graph.steps : 0)}};
    leeway.polling = polling_with({"scheme", "nonblocking"});
    if (const auto whole = domain_.whole_grid()) leeway.for_other_ranks = {{"grid", *whole}, {"cells"}, {"split"}};
    if (!domain_.grid.empty()) leeway.choices.push_back(other_splits(domain_.compact_splits()));
    return leeway;
  }

  /// Steps after which the exchanges fall on the same stages again.
  int period(int depth) const { return depth / std::gcd(depth, stages_); }

  /// Each runs whole cycles. `steps` is 0 if it is left out, and so follows the cycle by itself.
  Alternatives depths(int steps) const {
    Alternatives alternatives;
    for (int depth = 1; depth <= 4; ++depth) {
      Edits edits{{"depth", depth}};
      if (steps % period(depth) != 0) edits.push_back({"steps", ceil_div(steps, period(depth)) * period(depth)});
      alternatives.push_back({edits});
    }
    return alternatives;
  }

  void complete(const Form& form, const JobSize& job) {
    domain_.complete(job);
    if (!form.given("cell_work") && !form.given("cell_flops") && !form.given("cell_traffic")) {
      refuse(R"(schedule: add the cost of a cell: "cell_work", as in "20 ns", or "cell_flops")");
    }
    if (bytes_per_cell_.size() == 1) bytes_per_cell_.resize(stages_, double{bytes_per_cell_.front()});
    if (std::ssize(bytes_per_cell_) != stages_) {
      refuse("schedule.bytes_per_cell: give one size, or one for each of the {} stages", stages_);
    }
    if ((scheme_ == Scheme::comm_thread || scheme_ == Scheme::halo_thread) && !job.has_helpers()) {
      refuse(
          "schedule.scheme: {} gives one thread to communication, and a rank has no other: set job.threads to 2 or "
          "more",
          name_of(scheme_, scheme_names));
    }
    for (int axis = 0; axis < domain_.axes(); ++axis) {
      const int thinnest = domain_.side_at(axis, domain_.split[axis] - 1).cells;
      if (domain_.split[axis] == 1 || thinnest >= width_ * depth_) continue;
      refuse(
          "schedule: the halo is {} cells deep, but on axis {} a block has only {}: lower depth or width, or split it "
          "less",
          width_ * depth_, axis, thinnest);
    }
  }

  void add_programs(Graph& graph) const {
    std::vector<std::vector<Side>> sides(domain_.axes());
    std::vector<Shape> side_of(domain_.axes());
    Shape kinds;
    for (int axis = 0; axis < domain_.axes(); ++axis) {
      for (int place = 0; place < domain_.split[axis]; ++place) {
        if (place == 0 || sides[axis].back() != domain_.side_at(axis, place))
          sides[axis].push_back(domain_.side_at(axis, place));
        side_of[axis].push_back(std::ssize(sides[axis]) - 1);
      }
      kinds.push_back(std::ssize(sides[axis]));
    }
    const Grid programs(kinds);
    for (int program = 0; program < programs.size(); ++program) {
      Block block;
      for (int axis = 0; axis < domain_.axes(); ++axis)
        block.push_back(sides[axis][programs.coordinate(program, axis)]);
      add_program(graph, block);
      graph.rank_memory = std::max(graph.rank_memory, cell_memory_ * cells_of(block, width_ * depth_));
    }
    for (int rank = 0; rank < graph.ranks.size() && programs.size() > 1; ++rank) {
      int& program = graph.program_of.emplace_back();
      for (int axis = 0; axis < domain_.axes(); ++axis)
        program += side_of[axis][graph.ranks.coordinate(rank, axis)] * programs.stride(axis);
    }
  }

  void add_program(Graph& graph, const Block& block) const {
    ProgramBuilder builder(graph);
    for (int index = 0; index < period(depth_) * stages_; ++index) {
      builder.run_every(period(depth_), index / stages_);
      const int since_exchange = index % depth_;
      const double ghost_layers = width_ * (depth_ - 1 - since_exchange);
      if (since_exchange > 0) {
        builder.add("sweep", sweep(block, ghost_layers));
      } else {
        add_stage(builder, block, ghost_layers, exchanges(block, index % stages_));
      }
    }
  }

  /// A deep halo's face also carries the ghost cells of the axes before it, and so the edges and corners.
  Tasks exchanges(const Block& block, int first_stage) const {
    double layer_bytes = 0;
    for (int stage = first_stage; stage < first_stage + depth_; ++stage)
      layer_bytes += width_ * bytes_per_cell_[stage % stages_];
    Tasks tasks;
    for (int axis = 0; axis < domain_.axes(); ++axis) {
      if (block[axis].faces == 0) continue;
      double bytes = layer_bytes;
      for (int other = 0; other < domain_.axes(); ++other) {
        if (other != axis) bytes *= block[other].grown_by(other < axis && depth_ > 1 ? width_ * depth_ : 0);
      }
      for (const int shift : {1, -1}) tasks.push_back({"halo", Exchange{bytes, axis, shift, domain_.periodic[axis]}});
    }
    return tasks;
  }

  /// A sweep that moves each byte once has as much data as traffic.
  double working_set(const Block& block) const {
    if (cell_.memory_traffic == 0) return 0;
    return (cell_memory_ > 0 ? cell_memory_ : cell_.memory_traffic) * cells_of(block, width_ * depth_);
  }

  /// Ghost cells cost time, but their flops are not useful ones.
  Compute sweep(const Block& block, double layers, Lane lane = Lane::team) const {
    Compute task{cell_ * cells_of(block, layers), lane};
    task.counted_flops = cell_.flops * cells_of(block, std::min(layers, 0.0));
    task.working_set = working_set(block);
    if (whole_planes_) task.chunks = static_cast<int>(block.back().grown_by(layers));
    return task;
  }

  /// Plain faces are all posted at once. A deep halo's face cannot leave before the ghost cells that it carries have
  /// come, so its axes go in turn, each behind an equal part of the interior.
  void add_nonblocking(ProgramBuilder& builder, const Tasks& halo, const Compute& interior) const {
    const int turns = depth_ > 1 ? std::max(1, static_cast<int>(halo.size() / 2)) : 1;
    const auto faces = std::ssize(halo) / turns;
    for (int turn = 0; turn < turns; ++turn) {
      Compute part = interior;
      part.chunks = interior.chunks / turns + (turn < interior.chunks % turns ? 1 : 0);
      const double share = interior.chunks > 0 ? 1.0 * part.chunks / interior.chunks : 1.0 / turns;
      part.cost = interior.cost * share;
      part.counted_flops = interior.useful_flops() * share;
      part.poll_every = poll_every_;
      builder.add_nonblocking({halo.begin() + turn * faces, halo.begin() + (turn + 1) * faces}, {{"interior", part}});
    }
  }

  /// One task for all faces, or none.
  Tasks copying(const char* stage, const Tasks& halo) const {
    double bytes = 0;
    for (const StagedTask& face : halo) bytes += std::get<Exchange>(face.action).bytes;
    if (is_on_gpus_ && bytes > 0) return {{stage, Compute{{.memory_traffic = 2 * bytes}, Lane::master}}};
    if (bytes / pack_bandwidth_ == 0) return {};
    return {{stage, Compute{{.work = bytes / pack_bandwidth_}, Lane::master}}};
  }

  void add_stage(ProgramBuilder& builder, const Block& block, double ghost_layers, const Tasks& faces) const {
    const Tasks pack = copying("pack", faces);
    const Tasks unpack = copying("unpack", faces);
    Tasks halo = pack;
    for (const Tasks* part : {&faces, &unpack}) halo.insert(halo.end(), part->begin(), part->end());
    const bool spares_master = scheme_ == Scheme::comm_thread || scheme_ == Scheme::halo_thread;
    const Compute interior = sweep(block, -width_, spares_master ? Lane::workers : Lane::team);
    const double inner_cells = cells_of(block, -width_);
    Compute boundary{cell_ * (boundary_cost_ * (cells_of(block, ghost_layers) - inner_cells))};
    boundary.counted_flops = cell_.flops * (cells_of(block, 0) - inner_cells);
    boundary.working_set = working_set(block);
    switch (scheme_) {
      case Scheme::blocking:
        builder.add_in_turn(halo);
        builder.add("sweep", sweep(block, ghost_layers));
        break;
      case Scheme::nonblocking:
        builder.add_in_turn(pack);
        add_nonblocking(builder, faces, interior);
        builder.add_in_turn(unpack);
        builder.add("boundary", boundary);
        break;
      case Scheme::comm_thread:
      case Scheme::comm_thread_join:
        builder.add_region(halo, {{"interior", interior}});
        builder.add("boundary", boundary);
        break;
      case Scheme::halo_thread:
        boundary.lane = Lane::master;
        halo.push_back({"boundary", boundary});
        builder.add_region(halo, {{"interior", interior}});
        break;
    }
  }

  StencilDomain domain_;
  Scheme scheme_ = Scheme::blocking;
  std::vector<double> bytes_per_cell_;
  Cost cell_;
  double cell_memory_ = 0;
  double pack_bandwidth_ = unlimited;
  int stages_ = 1;
  double boundary_cost_ = 1;
  int width_ = 1;
  int depth_ = 1;
  double poll_every_ = 0;
  bool whole_planes_ = false;
  bool is_on_gpus_ = false;
};

}  // namespace

std::unique_ptr<Generator> make_stencil() { return std::make_unique<Stencil>(); }

}  // namespace overlapsim
