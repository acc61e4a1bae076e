#include "replay/threads/runs.hpp"

#include <algorithm>
#include <cmath>

#include "replay/threads/noise.hpp"

namespace overlapsim {
namespace {

constexpr double rounding = 1e-9;

/// Turns until a dynamic loop ends, once one more thread joins `threads` that each need `rest` of a turn for the
/// chunks they hold, with `waiting` chunks not begun.
///
/// The newcomer takes chunks at 0, 1, 2, ... and the others at rest, 1 + rest, ..., so each round of threads + 1 chunks
/// ends at a whole turn plus `rest`. A single chunk beyond the whole rounds goes to the newcomer, which is free first.
/// With 3 threads and a rest of 0.75, then, 4 waiting chunks end at 1.75, 5 at 2, and 6 to 8 at 2.75.
double turns_after_joining(int threads, double rest, double waiting) {
  const double rounds = std::floor(waiting / (threads + 1));
  const double extra = waiting - rounds * (threads + 1);
  if (extra == 0) return rounds + rest;
  return rounds + 1 + (extra == 1 ? 0 : rest);
}

}  // namespace

int Runs::open(const Call& call) {
  const Setup& setup = context_.setup;
  const auto loop = context_.own_action<Compute>(call);
  const NodeSpec& node = setup.platform.node;
  const TaskNoise noise{setup, context_.task(call), context_.folding.rank(call.who), call.step};
  const bool is_parallel = loop.lane != Lane::master && setup.working_threads() > 1;
  // A measured curve of speed-ups holds the cost of spanning domains already.
  const double factor =
      noise.slowdown() * (is_parallel && setup.graph.thread_scaling.empty() ? paths_.span_factor(call.who) : 1);
  const int id = runs_.take();
  Run& run = runs_[id];
  run = {.call = call,
         .seconds = factor * loop.cost.seconds_at(setup.flop_rate_of(noise.rank)),
         .bytes = node.prices_traffic() || !node.caches.empty() ? factor * loop.cost.memory_traffic : 0,
         .began = context_.now(),
         .chunks_left = static_cast<double>(std::max(1, loop.chunks)),
         .stretch = run.stretch,
         .life = run.life};
  const double fork_join = node.fork_join + node.fork_join_per_doubling * std::log2(setup.working_threads());
  run.delay = (loop.opens_region && is_parallel ? fork_join : 0) + noise.detour_time(run.seconds);
  return id;
}

void Runs::set_threads(int id, int first_thread, int threads) {
  Run& run = runs_[id];
  if (run.threads == threads && run.first_thread == first_thread) return;
  const bool is_moving = run.threads > 0 && !run.is_delayed;
  if (is_moving) cut_stretch(id, threads);
  run.first_thread = first_thread;
  run.threads = threads;
  if (run.delay > 0 && !run.is_delayed) {
    run.is_delayed = true;
    context_.kernel.start_timer(run.delay, token(Signal::run_starts, id));
  }
  if (threads > 0 && !run.is_delayed) start_stretch(id);
}

Representative Runs::on_start(Token token) {
  Run& run = runs_[token.subject];
  run.delay = 0;
  run.is_delayed = false;
  if (run.threads > 0) start_stretch(token.subject);
  return run.call.who;
}

void Runs::start_stretch(int id) {
  Run& run = runs_[id];
  const int chunks = context_.action<Compute>(run.call).chunks;
  if (run.turns == 0) {
    run.turns = run.chunks_left / run.threads;
    if (chunks > 0)
      run.turns = run.is_first_stretch ? std::ceil(run.turns) : std::max(run.turns, std::min(run.chunks_left, 1.0));
  }
  run.busy = run.turns > 0 ? run.chunks_left / run.turns : 0;
  run.since = context_.now();
  const double share = run.turns / std::max(1, chunks);  // Of the task, that a busy thread does.
  double seconds = share * run.seconds * run.threads / context_.setup.graph.speed_up(run.threads);
  const Token end = token(Signal::run_ends, id, run.stretch);
  if (const double bytes = run.bytes * share; bytes > 0) {
    const MemoryPaths::Path& path = paths_.path(run.call, run.first_thread, run.threads, run.busy);
    seconds = std::max(seconds, bytes / path.thread_rate);
    // The flow is one thread's bytes, weighted by the busy threads. Its bound is the thread's own pace, so the slower
    // of memory and compute sets the end.
    if (!path.uses.empty()) {
      run.length = bytes;
      run.flow = context_.kernel.start_flow(path.uses, bytes, seconds > 0 ? bytes / seconds : unlimited, end);
      return;
    }
  }
  run.length = seconds;
  context_.kernel.start_timer(seconds, end);
}

void Runs::cut_stretch(int id, int next_threads) {
  Run& run = runs_[id];
  trace(run);
  const double passed = run.flow == none
                            ? context_.now() - run.since
                            : run.length - context_.kernel.cancel_flow(run.flow, token(Signal::run_ends, id));
  const double done = run.length > 0 ? std::min(1.0, passed / run.length) : 1;
  const bool has_whole_chunks = run.is_first_stretch && context_.action<Compute>(run.call).chunks > 0;
  const double turns_done = done * std::exchange(run.turns, 0);
  const double booked = turns_done * std::exchange(run.busy, 0);
  run.flow = none;
  run.stretch = next_version(run.stretch);
  if (done == 0) return;
  run.is_first_stretch = false;
  if (!has_whole_chunks) {
    run.chunks_left *= 1 - done;
    return;
  }
  // The threads began together, so each is as far into its chunk as the others.
  const double whole_turns = std::floor(turns_done + rounding);
  const double rest = whole_turns + 1 - turns_done;
  const double held = std::clamp(run.chunks_left - whole_turns * run.threads, 0.0, 1.0 * run.threads);
  const double waiting = std::max(0.0, run.chunks_left - (whole_turns + 1) * run.threads);
  const double chunks_done = run.chunks_left - (waiting + held * rest);
  run.chunks_left -= chunks_done;
  // The ledger has booked the loop's mean of busy threads, but its idle ones would have come at the end. In the
  // example of runs.hpp it has booked 1.25 x 2.5 chunks, where 3.75 are done.
  const double unbooked =
      (chunks_done - booked) / turns_done * (context_.now() - run.since) / context_.setup.job.threads;
  context_.tally.parts.compute += unbooked;
  context_.tally.parts.idle -= unbooked;
  if (next_threads == run.threads + 1 && held > 0) run.turns = turns_after_joining(run.threads, rest, waiting);
}

void Runs::on_end(Token token) {
  Run& run = runs_[token.subject];
  if (run.stretch != token.version) return;
  trace(run);
  context_.tally.stage_time[context_.task(run.call).stage] += context_.now() - run.began;
  context_.complete(run.call, context_.note_event(run.call));
  run.stretch = next_version(run.stretch);
  run.life = next_version(run.life);
  runs_.give_back(token.subject);
}

void Runs::await_poll(int id) {
  Run& run = runs_[id];
  const double interval = context_.action<Compute>(run.call).poll_every;
  if (interval == 0 || run.awaits_poll) return;
  run.awaits_poll = true;
  const double elapsed = context_.now() - run.began;
  const double next = std::max(1.0, std::ceil(elapsed / interval - rounding)) * interval;
  context_.kernel.start_timer(std::max(0.0, next - elapsed), token(Signal::poll, id, run.life));
}

Call Runs::on_poll(Token token) {
  Run& run = runs_[token.subject];
  if (run.life != token.version) return {};
  run.awaits_poll = false;
  Call call = run.call;
  call.cause = context_.note_event(call);
  return call;
}

void Runs::trace(const Run& run) {
  if (!context_.traces(run.call)) return;
  context_.recorder.add_span(run.call.who, {&context_.task(run.call), run.first_thread, run.threads, run.since,
                                            context_.now(), run.call.step});
}

}  // namespace overlapsim
