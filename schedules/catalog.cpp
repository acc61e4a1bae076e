#include "schedules/catalog.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/limits.hpp"
#include "schedules/gpu_port.hpp"

namespace overlapsim {

std::unique_ptr<Generator> make_user_graph();
std::unique_ptr<Generator> make_gkv();
std::unique_ptr<Generator> make_stencil();
std::unique_ptr<Generator> make_fft3d();
std::unique_ptr<Generator> make_pf3d();
std::unique_ptr<Generator> make_goal();

namespace {

void read_thread_scaling(const Value& object, Curve& curve) {
  for (const std::string& key : object.keys()) {
    int threads = 0;
    const auto [end, fault] = std::from_chars(key.data(), key.data() + key.size(), threads);
    if (fault != std::errc() || end != key.data() + key.size() || threads < 1) {
      object.fail(R"("{}" is no thread count: write as in {{"8": 6.5, "16": 7.6}})", printable(key));
    }
    if (const auto speed_up = object.find(key)) curve.points.emplace_back(threads, speed_up->number(1e-3, 1e6));
  }
  std::sort(curve.points.begin(), curve.points.end());
  if (curve.empty()) return;
  if (curve.points.front().first != 1) curve.points.insert(curve.points.begin(), {1, 1});
}

void declare(Form& form, Generator& generator, Graph& graph, GpuPort& port) {
  form.custom("kind", FieldType::text(), "Which schedule", [](const Value& /*value*/) {}).required();
  form.count("steps", graph.steps, 1, limits::steps, "Time steps")
      .otherwise("one whole cycle of the tasks that leave out steps");
  generator.declare(form, graph);
  port.declare(form, generator.gpu_forms());
  form.choice("rank_order", graph.rank_order, rank_order_names,
              "How the grid of ranks is numbered. MPI_Cart_create has the last axis fastest");
  form.number("message_cost", graph.message_cost, 1e-3, 1e3,
              "How many times longer the code's messages and collectives take than a benchmark's")
      .in_doubt(2);
  form.custom("thread_scaling", {"{threads: speed-up}"},
              "The code's speed-up over one thread: straight between the points, level after the last",
              [&graph](const Value& value) { read_thread_scaling(value, graph.thread_scaling); })
      .otherwise("perfect");
}

void run_one_cycle(Graph& graph) {
  const double cycle = cycle_of(graph);
  if (cycle > limits::steps)
    refuse(R"(schedule: one cycle of the tasks' "every" is past the limit of {} steps: give "steps")", limits::steps);
  graph.steps = static_cast<int>(cycle);
}

void note_part_cycles(Schedule& schedule) {
  constexpr double tolerated = 0.02;
  const int steps = schedule.graph.steps;
  for (const Rhythm& rhythm : rhythms_of(schedule.graph)) {
    if (std::abs(1.0 * rhythm.marked_within(steps) / rhythm.marked_within(rhythm.every) * rhythm.every / steps - 1) <=
        tolerated)
      continue;
    schedule.notes.push_back(
        fmt::format("Some work comes round every {} steps: run a multiple of {:.0f}, or leave steps out, for a true "
                    "time per step.",
                    rhythm.every, cycle_of(schedule.graph)));
    return;
  }
}

const ScheduleKind& kind_of(const Value& object) {
  std::vector<std::string> names;
  for (const ScheduleKind& kind : schedule_kinds()) names.push_back(kind.name);
  const auto name = object.find("kind");
  if (!name) object.fail(R"(add "kind": one of {})", joined(names));
  return schedule_kinds()[name->position_in(names)];
}

}  // namespace

const std::vector<ScheduleKind>& schedule_kinds() {
  static const std::vector<ScheduleKind> kinds{
      {"graph", "Your own tasks, with parameters, expressions and loops", make_user_graph},
      {"gkv", "Pipelined spectral transposes of a gyrokinetic code", make_gkv},
      {"stencil", "Halo exchange: blocking, non-blocking, communication and halo threads, deep halos", make_stencil},
      {"fft3d", "Distributed 3D transforms, and pseudo-spectral steps", make_fft3d},
      {"pf3d", "A light-wave step of 2D FFTs in slabs, with checkpoints", make_pf3d},
      {"goal", "A schedule in LogGOPSim's GOAL format", make_goal}};
  return kinds;
}

Schedule make_schedule(const Value& object, JobSize job) {
  const ScheduleKind& kind = kind_of(object);
  const std::unique_ptr<Generator> generator = kind.make();
  Schedule schedule;
  Form form;
  GpuPort port;
  declare(form, *generator, schedule.graph, port);
  form.read(object);
  job.is_on_gpus = port.is_wanted();
  generator->generate(form, job, schedule);
  port.apply(form, schedule);
  check_graph(schedule.graph);
  form.given("steps") ? note_part_cycles(schedule) : run_one_cycle(schedule.graph);
  schedule.facts.named["kind"] = kind.name;
  schedule.facts.named["split"] = shape_text(schedule.graph.ranks.extents());
  return schedule;
}

std::optional<Scaling> scaling_of(const Value& object) try {
  const std::unique_ptr<Generator> generator = kind_of(object).make();
  Graph graph;
  Form form;
  GpuPort port;
  declare(form, *generator, graph, port);
  form.read(object, Form::Missing::allow);
  return generator->scaling(form);
} catch (const InputError&) {
  return std::nullopt;
}

std::vector<FieldHelp> schedule_help(const ScheduleKind& kind, bool is_on_gpus) {
  const std::unique_ptr<Generator> generator = kind.make();
  Graph graph;
  Form form;
  GpuPort port;
  declare(form, *generator, graph, port);
  std::vector<FieldHelp> rows = form.help();
  for (FieldHelp& row : rows) {
    if (is_on_gpus && row.path == "efficiency") row.prior = efficiency_on_gpus;
  }
  return rows;
}

}  // namespace overlapsim
