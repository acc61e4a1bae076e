#include "replay/threads/agenda.hpp"

namespace overlapsim {

Agenda::Agenda(Context& context, Repeats& repeats, Extrapolation& extrapolation)
    : context_(context),
      repeats_(repeats),
      extrapolation_(extrapolation),
      steps_(context.setup.graph.steps),
      queues_(context.plan.pinned_threads + (context.plan.has_threadless ? 3 : 2)),
      step_of_(context.folding.size(), -1),
      states_(context.folding.size()),
      ready_(static_cast<std::size_t>(context.folding.size()) * queues_) {
  std::size_t counters = 0;
  for (const Representative who : context.folding.representatives()) {
    const auto& program = context.plan.programs[context.setup.graph.program_index(context.folding.rank(who))];
    states_[who].first_counter = counters;
    counters += program.counters;
    tasks_a_step_ += program.tasks;
    if (program.tasks == 0) step_of_[who] = steps_;
  }
  counters_.resize(counters);
}

void Agenda::release(Representative who, std::span<const int> tasks) {
  for (const int id : tasks) {
    const Plan::Entry& entry = context_.plan.entries[id];
    if (entry.counter != none && ++counter(who, entry.counter) < entry.predecessors) continue;
    const Task& task = *entry.task;
    if (!task.rhythm.runs_in(step_of_[who])) {
      skipped_.push_back(id);
    } else if (task.is_shared_loop()) {
      (task.as<Compute>().lane == Lane::team ? for_team(who) : for_workers(who)).push(id);
    } else {
      (task.thread == none ? for_no_thread(who) : for_thread(who, task.thread)).push(id);
    }
  }
}

/// A task that does not run in this step ends as soon as it is ready.
void Agenda::pass_skipped(Representative who) {
  while (!skipped_.empty()) {
    const int id = skipped_.back();
    skipped_.pop_back();
    for (int part = 0; part < parts_of(context_.plan.task(id)); ++part) on_part(who, id);
    release(who, context_.plan.after_start.of(id));
    release(who, context_.plan.after_end.of(id));
    --states_[who].tasks_left;
    ++ended_;
  }
}

void Agenda::on_start(Representative who, int task) {
  release(who, context_.plan.after_start.of(task));
  pass_skipped(who);
}

void Agenda::on_end(Representative who, int task) {
  repeats_.note(who, task);
  --states_[who].tasks_left;
  ++ended_;
  release(who, context_.plan.after_end.of(task));
  pass_skipped(who);
}

void Agenda::on_part(Representative who, int task) {
  for (const int wait : context_.plan.waiters.of(task)) ++counter(who, context_.plan.entries[wait].wait_counter);
}

bool Agenda::is_wait_over(Representative who, int task) const {
  const Plan::Entry& entry = context_.plan.entries[task];
  return counters_[states_[who].first_counter + entry.wait_counter] == entry.awaited_parts;
}

bool Agenda::go_on(Representative who) {
  StepState& state = states_[who];
  if (state.tasks_left > 0 || is_finished(who)) return false;
  if (step_of_[who] >= 0) extrapolation_.note(step_of_[who]);
  if (++step_of_[who] == skip_.from) step_of_[who] = skip_.to;
  if (is_finished(who)) return false;
  const int index = context_.setup.graph.program_index(context_.folding.rank(who));
  state.tasks_left = context_.plan.programs[index].tasks;
  std::fill_n(counters_.begin() + state.first_counter, context_.plan.programs[index].counters, 0);
  release(who, context_.plan.roots.of(index));
  pass_skipped(who);
  return true;
}

}  // namespace overlapsim
