#include "replay/threads/agenda.hpp"

namespace overlapsim {

Agenda::Agenda(Context& context, Repeats& repeats)
    : context_(context),
      repeats_(repeats),
      steps_(context.setup.graph.steps),
      queues_(context.plan.seats + (context.plan.has_threadless ? 3 : 2)),
      step_of_(context.folding.size(), -1),
      standings_(step_of_.size()),
      ready_(step_of_.size() * queues_) {
  std::size_t counters = 0;
  for (int twin = 0; twin < context.folding.size(); ++twin) {
    const auto& program = context.plan.programs[context.setup.graph.program_index(context.folding.rank(twin))];
    standings_[twin].first_counter = counters;
    counters += program.counters;
    tasks_a_step_ += program.tasks;
    if (program.tasks == 0) step_of_[twin] = steps_;
  }
  counters_.resize(counters);
}

void Agenda::release(int twin, std::span<const int> tasks) {
  for (const int id : tasks) {
    const Plan::Entry& entry = context_.plan.entries[id];
    if (entry.counter != none && ++counter(twin, entry.counter) < entry.predecessors) continue;
    const Task& task = *entry.task;
    if (!task.runs_in(step_of_[twin])) {
      skipped_.push_back(id);
    } else if (task.is_shared_loop()) {
      (task.as<Compute>().lane == Lane::team ? for_team(twin) : for_workers(twin)).push(id);
    } else {
      (task.thread == none ? for_no_thread(twin) : for_seat(twin, task.thread)).push(id);
    }
  }
}

/// A task that does not run in this step ends as soon as it is ready.
void Agenda::pass_skipped(int twin) {
  while (!skipped_.empty()) {
    const int id = skipped_.back();
    skipped_.pop_back();
    for (int part = 0; part < parts_of(context_.plan.task(id)); ++part) on_part(twin, id);
    release(twin, context_.plan.after_start.of(id));
    release(twin, context_.plan.after_end.of(id));
    --standings_[twin].tasks_left;
    ++ended_;
  }
}

void Agenda::on_start(int twin, int task) {
  release(twin, context_.plan.after_start.of(task));
  pass_skipped(twin);
}

void Agenda::on_end(int twin, int task) {
  repeats_.note(twin, task);
  --standings_[twin].tasks_left;
  ++ended_;
  release(twin, context_.plan.after_end.of(task));
  pass_skipped(twin);
}

void Agenda::on_part(int twin, int task) {
  for (const int wait : context_.plan.waiters.of(task)) ++counter(twin, context_.plan.entries[wait].wait_counter);
}

bool Agenda::is_wait_over(int twin, int task) const {
  const Plan::Entry& entry = context_.plan.entries[task];
  return counters_[standings_[twin].first_counter + entry.wait_counter] == entry.awaited_parts;
}

bool Agenda::go_on(int twin) {
  Standing& standing = standings_[twin];
  if (standing.tasks_left > 0 || is_finished(twin) || ++step_of_[twin] == steps_) return false;
  const int index = context_.setup.graph.program_index(context_.folding.rank(twin));
  standing.tasks_left = context_.plan.programs[index].tasks;
  std::fill_n(counters_.begin() + standing.first_counter, context_.plan.programs[index].counters, 0);
  release(twin, context_.plan.roots.of(index));
  pass_skipped(twin);
  return true;
}

}  // namespace overlapsim
