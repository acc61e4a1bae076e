#include "replay/threads/ranks.hpp"

namespace overlapsim {

Ranks::Ranks(Context& context, Services& services, Agenda& agenda)
    : context_(context),
      services_(services),
      agenda_(agenda),
      ledger_(context),
      states_(context.folding.size()),
      seats_(states_.size() * context.plan.seats) {
  for (int twin = 0; twin < context.folding.size(); ++twin) wake(twin);
}

void Ranks::act() {
  take_completed();
  // A rank that acts can complete something of its own at once, but nothing of another's.
  for (const int twin : awake_) advance(twin);
}

void Ranks::take_completed() {
  for (const Call& call : context_.completed) on_complete(call);
  context_.completed.clear();
}

void Ranks::on_complete(const Call& call) {
  const Task& task = context_.task(call);
  const int twin = call.twin;
  State& state = states_[twin];
  wake(twin);
  const auto end = [&](int id) {
    state.cause = call.cause;
    agenda_.on_end(twin, id);
  };
  if (task.is<Compute>()) {
    if (!task.is_shared_loop()) {
      seat(twin, task.thread) = {};
    } else {
      // Its run is given back already, but not yet reused.
      const bool is_side = state.side_run != none && services_.runs.task(state.side_run) == call.task;
      (is_side ? state.side_run : state.workers_run) = none;
    }
    end(call.task);
  } else if (task.mode == Mode::blocking) {
    if (--seat(twin, task.thread).parts_left > 0) return;
    vacate(twin, task);
    end(call.task);
  } else {
    --state.requests;
    agenda_.on_part(twin, call.task);
    if (task.mode == Mode::detached) end(call.task);
    const int held = seat(twin, 0).task;
    if (held == none || !context_.plan.task(held).is<Wait>() || !agenda_.is_wait_over(twin, held)) return;
    vacate(twin, context_.plan.task(held));
    end(held);
  }
}

void Ranks::advance(int twin) {
  const bool was_finished = agenda_.is_finished(twin);
  do {
    while (start_own_tasks(twin)) take_completed();
  } while (agenda_.go_on(twin));
  share_threads(twin);
  if (!was_finished && agenda_.is_finished(twin)) {
    end_time_ = context_.now();
    last_event_ = states_[twin].cause;
  }
}

bool Ranks::start_own_tasks(int twin) {
  if (context_.plan.has_threadless && !agenda_.for_no_thread(twin).empty()) {
    start_operation(call_of(twin, agenda_.for_no_thread(twin).pop()));
    return true;
  }
  for (int index = 0; index < context_.plan.seats; ++index) {
    if (seat(twin, index).task != none || agenda_.for_seat(twin, index).empty()) continue;
    start(call_of(twin, agenda_.for_seat(twin, index).pop()));
    return true;
  }
  return false;
}

void Ranks::start(const Call& call) {
  const Task& task = context_.task(call);
  Seat& own = seat(call.twin, task.thread);
  own = {.task = call.task, .parts_left = parts_of(task), .since = context_.now()};
  if (task.is<Compute>()) {
    own.run = open_run(call.twin, call.task);
    services_.runs.set_threads(own.run, task.thread, 1);
    return;
  }
  if (task.mode == Mode::blocking && !task.is<Write>()) {
    services_.gates.on_call(call.twin, call.cause);
    services_.gates.set_inside(call.twin, true);
  }
  if (!task.is<Wait>()) {
    start_operation(call);
    return;
  }
  agenda_.on_start(call.twin, call.task);
  if (agenda_.is_wait_over(call.twin, call.task)) context_.complete(call, call.cause);
}

void Ranks::start_operation(const Call& call) {
  const Task& task = context_.task(call);
  if (task.mode != Mode::blocking) states_[call.twin].requests += parts_of(task);
  if (task.receives()) services_.messages.post_receive(call);
  const int rank = context_.folding.rank(call.twin);
  const int destination = task.sends() ? task.destination(context_.setup.graph.ranks, rank) : none;
  const bool sends = destination != none && destination != rank;
  const double lead_time = task.is<Send>() ? task.as<Send>().lead_time : 0;
  const double delay = sends ? lead_time + context_.setup.platform.mpi.overhead : 0;
  if (delay == 0) {
    post(call, destination);
    return;
  }
  const int id = postings_.take();
  postings_[id] = {call, destination};
  context_.kernel.start_timer(delay, token(Signal::send_is_posted, id));
}

void Ranks::on_send_posted(int id) {
  auto [call, destination] = postings_[id];
  postings_.give_back(id);
  call.cause = states_[call.twin].cause = context_.note_event(call);
  wake(call.twin);
  post(call, destination);
}

void Ranks::post(const Call& call, int destination) {
  const Task& task = context_.task(call);
  if (task.sends()) services_.messages.post_send(call, destination);
  if (task.is<Write>()) services_.writes.start(call);
  if (task.is<Collective>()) services_.collectives.arrive(call);
  agenda_.on_start(call.twin, call.task);
  if (task.mode != Mode::blocking && task.thread != none) vacate(call.twin, task);
  if (task.mode == Mode::request) agenda_.on_end(call.twin, call.task);
}

void Ranks::vacate(int twin, const Task& task) {
  Seat& own = seat(twin, task.thread);
  context_.tally.stage_time[task.stage] += context_.now() - own.since;
  if (context_.recorder.traces(twin, agenda_.step_of()[twin])) {
    context_.recorder.add_span({twin, &task, task.thread, 1, own.since, context_.now()});
  }
  own = {};
  services_.gates.set_inside(twin, false);
}

int Ranks::open_run(int twin, int task) {
  const int run = services_.runs.open(call_of(twin, task));
  agenda_.on_start(twin, task);
  return run;
}

void Ranks::share_threads(int twin) {
  State& state = states_[twin];
  Runs& runs = services_.runs;
  ReadyTasks& team = agenda_.for_team(twin);
  const int workers = context_.setup.working_threads() - 1;
  if (workers > 0 && state.workers_run == none) {
    ReadyTasks& own = agenda_.for_workers(twin);
    ReadyTasks& first = own.empty() || (!team.empty() && team.top() < own.top()) ? team : own;
    if (state.side_run != none && (first.empty() || runs.task(state.side_run) < first.top())) {
      std::swap(state.workers_run, state.side_run);
    } else if (!first.empty()) {
      state.workers_run = open_run(twin, first.pop());
    }
  }
  const bool master_is_free = seat(twin, 0).task == none;
  const bool master_joins = master_is_free && state.side_run == none && state.workers_run != none &&
                            context_.plan.task(runs.task(state.workers_run)).as<Compute>().lane == Lane::team;
  if (master_is_free && !master_joins && state.side_run == none && !team.empty()) {
    state.side_run = open_run(twin, team.pop());
  }
  if (state.workers_run != none)
    runs.set_threads(state.workers_run, master_joins ? 0 : 1, workers + (master_joins ? 1 : 0));
  if (state.side_run != none) runs.set_threads(state.side_run, 0, master_is_free ? 1 : 0);
}

void Ranks::book(const std::vector<int>& others) {
  for (const int twin : others) wake(twin);
  for (const int twin : awake_) book(twin);
  awake_.clear();
}

void Ranks::book(int twin) {
  State& state = states_[twin];
  state.is_awake = false;
  Activity activity{.has_requests = state.requests > 0, .is_stalling = services_.gates.is_stalling(twin)};
  const auto add_run = [&](int run) {
    if (run == none) return;
    activity.computes = true;
    activity.busy_threads += services_.runs.busy_threads(run);
    if (activity.is_stalling) services_.runs.await_poll(run);
  };
  const bool master_is_free = seat(twin, 0).task == none;
  add_run(state.workers_run);
  if (master_is_free) add_run(state.side_run);
  for (int index = 0; index < context_.plan.seats; ++index) {
    const Seat& own = seat(twin, index);
    add_run(own.run);
    activity.is_in_mpi = activity.is_in_mpi || (own.task != none && own.run == none);
  }
  ledger_.update(twin, context_.now(), activity);
}

void Ranks::close_books() {
  for (int twin = 0; twin < std::ssize(states_); ++twin) ledger_.update(twin, end_time_, {});
}

std::vector<Call> Ranks::blocked() const {
  std::vector<Call> calls;
  for (std::size_t index = 0; index < seats_.size(); ++index) {
    if (seats_[index].task != none)
      calls.push_back(call_of(static_cast<int>(index / context_.plan.seats), seats_[index].task));
  }
  return calls;
}

}  // namespace overlapsim
