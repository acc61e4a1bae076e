#include "replay/threads/ranks.hpp"

namespace overlapsim {

Ranks::Ranks(Context& context, Services& services, Agenda& agenda)
    : context_(context),
      services_(services),
      agenda_(agenda),
      ledger_(context),
      states_(context.folding.size()),
      pinned_(static_cast<std::size_t>(context.folding.size()) * context.plan.pinned_threads) {
  for (const Representative who : context.folding.representatives()) wake(who);
}

void Ranks::act() {
  take_completed();
  // A rank that acts can complete something of its own at once, but nothing of another's.
  for (const Representative who : awake_) advance(who);
}

void Ranks::take_completed() {
  services_.collectives.act();
  for (const Call& call : context_.completed) on_complete(call);
  context_.completed.clear();
}

void Ranks::on_complete(const Call& call) {
  const Task& task = context_.task(call);
  const Representative who = call.who;
  State& state = states_[who];
  if (task.is<Write>()) {
    --state.writes;
    wake(who);
  }
  // A rank has nothing to do or to book until a task ends, or its last request.
  const auto end = [&](int id) {
    wake(who);
    state.cause = call.cause;
    agenda_.on_end(who, id);
  };
  if (task.is<Compute>() && !task.is_kernel()) {
    if (!task.is_shared_loop()) {
      pinned(who, task.thread) = {};
    } else {
      // Its run is given back already, but not yet reused.
      const bool is_side = state.side_run != none && services_.runs.task(state.side_run) == call.task;
      (is_side ? state.side_run : state.workers_run) = none;
    }
    end(call.task);
  } else if (task.mode == Mode::blocking) {
    if (--pinned(who, task.thread).parts_left > 0) return;
    vacate(who, task);
    end(call.task);
  } else {
    if (--state.requests == 0) wake(who);
    agenda_.on_part(who, call.task);
    if (task.mode == Mode::detached) end(call.task);
    const int held = pinned(who, 0).task;
    if (held == none || !context_.plan.task(held).is<Wait>() || !agenda_.is_wait_over(who, held)) return;
    vacate(who, context_.plan.task(held));
    end(held);
  }
}

void Ranks::advance(Representative who) {
  const bool was_finished = agenda_.is_finished(who);
  do {
    while (start_own_tasks(who)) take_completed();
  } while (agenda_.go_on(who));
  share_threads(who);
  if (!was_finished && agenda_.is_finished(who)) {
    end_time_ = context_.now();
    last_event_ = states_[who].cause;
  }
}

bool Ranks::start_own_tasks(Representative who) {
  if (context_.plan.has_threadless && !agenda_.for_no_thread(who).empty()) {
    start_operation(call_of(who, agenda_.for_no_thread(who).pop()));
    return true;
  }
  for (int index = 0; index < context_.plan.pinned_threads; ++index) {
    if (pinned(who, index).task != none || agenda_.for_thread(who, index).empty()) continue;
    start(call_of(who, agenda_.for_thread(who, index).pop()));
    return true;
  }
  return false;
}

void Ranks::start(const Call& call) {
  const Task& task = context_.task(call);
  PinnedThread& own = pinned(call.who, task.thread);
  own = {.task = call.task, .parts_left = parts_of(task), .since = context_.now()};
  if (task.is_gpu_call()) {
    agenda_.on_start(call.who, call.task);
    return services_.streams.begin(call);
  }
  if (task.is<Compute>()) {
    own.run = open_run(call.who, call.task);
    services_.runs.set_threads(own.run, task.thread, 1);
    return;
  }
  if (task.mode == Mode::blocking && !task.is<Write>()) {
    services_.progress.on_call(call.who, call.cause);
    services_.progress.set_inside(call.who, true);
  }
  if (!task.is<Wait>()) {
    start_operation(call);
    return;
  }
  agenda_.on_start(call.who, call.task);
  if (agenda_.is_wait_over(call.who, call.task)) context_.complete(call, call.cause);
}

void Ranks::start_operation(const Call& call) {
  const Task& task = context_.task(call);
  if (task.mode != Mode::blocking) states_[call.who].requests += parts_of(task);
  if (task.receives()) services_.messages.post_receive(call);
  const int rank = context_.folding.rank(call.who);
  const int destination = task.sends() ? task.destination(context_.setup.graph.ranks, rank) : none;
  const bool sends = destination != none && destination != rank;
  const auto is_eager = [&] { return context_.is_eager(call, task.sent_bytes(rank), destination); };
  const double delay = sends ? context_.overhead(call, is_eager) * context_.slowdown(call) : 0;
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
  call.cause = states_[call.who].cause = context_.note_event(call);
  wake(call.who);
  post(call, destination);
}

void Ranks::count_copies(Representative who, int change) {
  if (who == Representative::nobody) return;
  const int before = std::exchange(states_[who].copies, states_[who].copies + change);
  if ((before == 0 || before + change == 0) && !is_in_call(pinned(who, 0))) wake(who);
}

void Ranks::on_gpu_work_ended(const Call& call) {
  wake(call.who);
  if (!agenda_.is_finished(call.who)) return;
  end_time_ = context_.now();
  last_event_ = call.cause;
}

void Ranks::post(const Call& call, int destination) {
  const Task& task = context_.task(call);
  if (task.sends()) services_.messages.post_send(call, destination);
  if (task.is<Write>()) {
    ++states_[call.who].writes;
    services_.writes.start(call);
  }
  if (task.is<Collective>()) services_.collectives.arrive(call);
  agenda_.on_start(call.who, call.task);
  if (task.mode != Mode::blocking && task.thread != none) vacate(call.who, task);
  if (task.mode == Mode::request) agenda_.on_end(call.who, call.task);
}

void Ranks::vacate(Representative who, const Task& task) {
  PinnedThread& own = pinned(who, task.thread);
  if (!task.is_launched()) context_.tally.stage_time[task.stage] += context_.now() - own.since;
  if (context_.recorder.traces(who, agenda_.step_of()[who])) {
    context_.recorder.add_span(who, {&task, task.thread, 1, own.since, context_.now(), agenda_.step_of()[who]});
  }
  own = {};
  services_.progress.set_inside(who, false);
}

int Ranks::open_run(Representative who, int task) {
  const int run = services_.runs.open(call_of(who, task));
  agenda_.on_start(who, task);
  return run;
}

void Ranks::share_threads(Representative who) {
  State& state = states_[who];
  Runs& runs = services_.runs;
  ReadyTasks& team = agenda_.for_team(who);
  const int workers = context_.setup.working_threads() - 1;
  if (workers > 0 && state.workers_run == none) {
    ReadyTasks& own = agenda_.for_workers(who);
    ReadyTasks& first = own.empty() || (!team.empty() && team.top() < own.top()) ? team : own;
    if (state.side_run != none && (first.empty() || runs.task(state.side_run) < first.top())) {
      std::swap(state.workers_run, state.side_run);
    } else if (!first.empty()) {
      state.workers_run = open_run(who, first.pop());
    }
  }
  if (const int own = pinned(who, 0).run; own != none) runs.set_threads(own, 0, state.copies > 0 ? 0 : 1);
  const bool master_is_free = is_master_free(who);
  const bool master_joins = master_is_free && state.side_run == none && state.workers_run != none &&
                            context_.plan.task(runs.task(state.workers_run)).as<Compute>().lane == Lane::team;
  if (master_is_free && !master_joins && state.side_run == none && !team.empty()) {
    state.side_run = open_run(who, team.pop());
  }
  if (state.workers_run != none)
    runs.set_threads(state.workers_run, master_joins ? 0 : 1, workers + (master_joins ? 1 : 0));
  if (state.side_run != none) runs.set_threads(state.side_run, 0, master_is_free ? 1 : 0);
}

void Ranks::book(const std::vector<Representative>& others) {
  for (const Representative who : others) wake(who);
  for (const Representative who : awake_) book(who);
  awake_.clear();
}

void Ranks::book(Representative who) {
  State& state = states_[who];
  state.is_awake = false;
  Activity activity{.is_in_mpi = state.copies > 0,
                    .has_requests = state.requests > 0,
                    .writes = state.writes > 0,
                    .is_stalling = services_.progress.is_stalling(who)};
  const auto [kernels, copies] = services_.streams.business(who);
  activity.has_kernel = kernels > 0;
  activity.copies_on_gpu = copies > 0;
  const auto add_run = [&](int run) {
    if (run == none) return;
    activity.computes = true;
    activity.busy_threads += services_.runs.busy_threads(run);
    if (activity.is_stalling) services_.runs.await_poll(run);
  };
  add_run(state.workers_run);
  if (is_master_free(who)) add_run(state.side_run);
  for (int index = 0; index < context_.plan.pinned_threads; ++index) {
    const PinnedThread& own = pinned(who, index);
    if (index > 0 || state.copies == 0) add_run(own.run);
    activity.is_in_mpi = activity.is_in_mpi || is_in_call(own);
  }
  ledger_.update(who, context_.now(), activity);
}

void Ranks::close_books() {
  for (const Representative who : context_.folding.representatives()) ledger_.update(who, end_time_, {});
}

std::vector<Call> Ranks::blocked() const {
  std::vector<Call> calls;
  for (std::size_t index = 0; index < pinned_.size(); ++index) {
    if (pinned_[index].task != none)
      calls.push_back(call_of(static_cast<Representative>(index / context_.plan.pinned_threads), pinned_[index].task));
  }
  return calls;
}

}  // namespace overlapsim
