#include "schedules/gpu_port.hpp"

#include <algorithm>
#include <array>

#include "graph/listing.hpp"

namespace overlapsim {
namespace {

constexpr int main_stream = 0;
constexpr int side_stream = 1;

/// Stands for a stream's last launches in the step before.
constexpr int step_before = -2;

class PortedProgram {
 public:
  PortedProgram(Graph& graph, const Listing& listing, bool stages_by_hand)
      : graph_(graph), tasks_(listing.tasks), stages_by_hand_(stages_by_hand), new_place_(tasks_.size()) {
    for (const Listing::Region& region : listing.regions) add_region(region);
    close_rhythm();
    for (Task& task : program) {
      if (std::erase(task.events, step_before) == 0) continue;
      const std::vector<int>& others = last_of_rhythms_.at(1 - task.stream);
      task.events.insert(task.events.end(), others.begin(), others.end());
    }
  }

  Program program;

 private:
  int add(Task task) {
    task.rhythm = rhythm_;
    task.after = program.empty() ? std::vector<int>() : std::vector<int>{static_cast<int>(program.size()) - 1};
    // Launches and syncs may differ between programs. MPI calls keep their names, by which ranks match them.
    if (task.is_gpu_call()) {
      graph_.names.push_back(task.name == none ? graph_.stages[task.stage] : graph_.names[task.name]);
      task.name = std::ssize(graph_.names) - 1;
      check_task_count(std::ssize(graph_.names));
    }
    program.push_back(std::move(task));
    return std::ssize(program) - 1;
  }

  int stage_named(const char* name) {
    const int stage = std::ranges::find(graph_.stages, name) - graph_.stages.begin();
    if (stage == std::ssize(graph_.stages)) graph_.stages.emplace_back(name);
    return stage;
  }

  void launch(Task task, int stream) {
    task.stream = stream;
    if (const int other = std::exchange(to_follow_.at(stream), none); other != none) task.events = {other};
    if (auto* kernel = task.if_is<Compute>())
      *kernel = {.cost = kernel->cost,
                 .lane = Lane::gpu,
                 .counted_flops = kernel->counted_flops,
                 .has_high_priority = stream == side_stream};
    last_.at(stream) = add(std::move(task));
    is_busy_.at(stream) = true;
  }

  /// With `none`, of both streams.
  void sync(int stream) {
    const bool is_needed = stream == none ? is_busy_[main_stream] || is_busy_[side_stream] : is_busy_.at(stream);
    if (is_needed) add({.action = Sync{}, .stage = stage_named("sync"), .stream = stream});
    for (const int each : {main_stream, side_stream}) {
      if (stream == none || stream == each) is_busy_.at(each) = false;
    }
  }

  void copy(const Task& message, Direction direction, int stream) {
    const auto* call = message.if_is<Collective>();
    const double blocks =
        call != nullptr && call->op == CollectiveOp::alltoall ? graph_.mean_group_size(call->grouping) : 1;
    launch({.action = Copy{blocks * (call != nullptr ? call->bytes : message.as<Exchange>().bytes), direction},
            .stage = stage_named("staging")},
           stream);
  }

  /// `stream` holds what comes before and after it.
  void add_line(int id, int stream) {
    Task task = tasks_[id];
    if (!(task.rhythm == rhythm_))
      refuse(R"(schedule.device: task "{}" overlaps one that runs in other steps: write the kernels yourself)",
             printable(graph_.names[task.name]));
    if (task.is<Compute>()) return launch(task, stream);
    if (auto* wait = task.if_is<Wait>()) {
      for (int& request : wait->requests) request = new_place_[request];
      add(task);
    } else {
      task.has_gpu_buffer = !stages_by_hand_ && !task.is<Write>();
      if (stages_by_hand_) copy(task, Direction::to_host, stream);
      sync(stream == main_stream ? none : stream);
      new_place_[id] = add(task);
    }
    if (!stages_by_hand_) return;
    if (task.mode == Mode::blocking && !task.is<Wait>()) copy(task, Direction::to_gpu, stream);
    // These go beside the kernels that ran during the wait.
    for (const int request : tasks_[id].waits_for()) copy(tasks_[request], Direction::to_gpu, side_stream);
  }

  void close_rhythm() {
    for (const int stream : {main_stream, side_stream}) {
      if (last_.at(stream) >= 0) last_of_rhythms_.at(stream).push_back(last_.at(stream));
    }
    last_ = {step_before, step_before};
    followed_ = {none, none};
    is_busy_ = {true, true};
  }

  void add_region(const Listing::Region& region) {
    const Rhythm& rhythm = tasks_[(region.master.empty() ? region.loops : region.master).front().task].rhythm;
    if (!(rhythm == rhythm_)) close_rhythm();
    rhythm_ = rhythm;
    const bool overlaps = !region.master.empty() && !region.loops.empty();
    const std::array before = last_;
    for (const int stream : {main_stream, side_stream}) {
      const bool needs_other = before.at(1 - stream) != followed_.at(stream) && (stream == main_stream || overlaps);
      to_follow_.at(stream) = needs_other ? before.at(1 - stream) : none;
    }
    auto line = region.master.begin();
    for (; overlaps && line != region.master.end() && tasks_[line->task].is<Compute>(); ++line)
      add_line(line->task, side_stream);
    if (overlaps && line == region.master.begin() && !stages_by_hand_) sync(none);
    for (const Listing::Line& loop : region.loops) add_line(loop.task, main_stream);
    for (; line != region.master.end(); ++line) add_line(line->task, overlaps ? side_stream : main_stream);
    for (const int stream : {main_stream, side_stream}) {
      if (last_.at(stream) != before.at(stream) && (stream == main_stream || overlaps))
        followed_.at(stream) = before.at(1 - stream);
    }
  }

  Graph& graph_;
  const Program& tasks_;
  bool stages_by_hand_;
  std::vector<int> new_place_;
  Rhythm rhythm_;
  // By stream.
  std::array<int, 2> last_{step_before, step_before};
  std::array<int, 2> to_follow_{none, none};  ///< The other stream's launch that its next one waits for.
  std::array<int, 2> followed_{none, none};
  std::array<bool, 2> is_busy_{true, true};
  std::array<std::vector<int>, 2> last_of_rhythms_;
};

/// Numbers the names so that they rise along every program, as a written graph's do.
void sort_names(Graph& graph) {
  std::vector<std::vector<int>> followers(graph.names.size());
  std::vector<int> awaited(graph.names.size());
  for (const Program& program : graph.programs) {
    for (std::size_t place = 1; place < program.size(); ++place) {
      followers[program[place - 1].name].push_back(program[place].name);
      ++awaited[program[place].name];
    }
  }
  std::vector<int> order;
  for (int name = 0; name < std::ssize(awaited); ++name) {
    if (awaited[name] == 0) order.push_back(name);
  }
  std::vector<int> number(graph.names.size());
  std::vector<std::string> names;
  for (int next = 0; next < std::ssize(order); ++next) {
    number[order[next]] = next;
    names.push_back(graph.names[order[next]]);
    for (const int follower : followers[order[next]]) {
      if (--awaited[follower] == 0) order.push_back(follower);
    }
  }
  if (names.size() < graph.names.size())
    refuse("schedule.device: the ranks would make their calls in different orders: write the kernels yourself");
  graph.names = std::move(names);
  for (Program& program : graph.programs) {
    for (Task& task : program) task.name = number[task.name];
  }
}

}  // namespace

void GpuPort::declare(Form& form, GpuForms forms) {
  if (forms == GpuForms::none) return;
  may_stage_ = forms == GpuForms::aware_or_staged;
  form.choice(
      "device", is_wanted_, {{"cpu", false}, {"gpu", true}},
      fmt::format("Where the work and the buffers are. On GPUs, efficiency is {} by default", efficiency_on_gpus));
  if (!may_stage_) return;
  form.flag("staging", stages_by_hand_,
            "On GPUs: the code copies each message to the host and back, and MPI sees no GPU");
}

void GpuPort::apply(const Form& form, Schedule& schedule) const {
  if (!is_wanted_) return;
  Graph& graph = schedule.graph;
  if (first_gpu_task(graph) != nullptr)
    refuse("schedule.device: the graph has tasks on GPUs already: leave this key out");
  check_graph(graph);
  bool has_times = false;
  for_each_action<Compute>(graph,
                           [&](const Compute& loop, const Task&) { has_times = has_times || loop.cost.work > 0; });
  if (has_times)
    schedule.notes.emplace_back(
        "Work that is given in seconds is taken as time on the GPU. Give flops and memory traffic to have it follow "
        "the device.");
  std::vector<Listing> listings;
  for (const Program& program : graph.programs) listings.emplace_back(graph, program, 2);
  for (std::size_t index = 0; index < listings.size(); ++index)
    graph.programs[index] = PortedProgram(graph, listings[index], stages_by_hand_).program;
  sort_names(graph);
  graph.gpu_memory = std::max(graph.gpu_memory, std::exchange(graph.rank_memory, 0));
  if (!form.given("efficiency")) graph.efficiency = efficiency_on_gpus;
  schedule.facts.named["device"] = stages_by_hand_ ? "gpu, staged" : "gpu";
  schedule.facts.stage_meanings.insert(
      {{"sync", "wait for the GPU"}, {"staging", "copy messages between the GPU and the host"}});
  schedule.leeway.polling = {};
  if (may_stage_) schedule.leeway.choices.push_back(values_of("staging", std::array{"false", "true"}));
}

}  // namespace overlapsim
