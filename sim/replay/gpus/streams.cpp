#include "replay/gpus/streams.hpp"

#include <algorithm>

#include "replay/threads/noise.hpp"

namespace overlapsim {

GpuStreams::GpuStreams(Context& context, Resources& resources)
    : context_(context),
      resources_(resources),
      gpus_(context.setup.platform.node.gpus),
      devices_(context),
      callers_(context.plan.streams > 0 ? context.folding.size() : 0),
      streams_(static_cast<std::size_t>(context.folding.size()) * context.plan.streams),
      latest_launches_(static_cast<std::size_t>(context.folding.size()) * context.plan.events) {}

void GpuStreams::begin(const Call& call) {
  callers_[call.who].call = call;
  if (context_.task(call).is<Sync>()) return go_on(call.who);
  context_.kernel.start_timer(gpus_.launch, token(Signal::launch_ends, static_cast<int>(call.who)));
}

/// Ends the master's call, unless it must still wait.
void GpuStreams::go_on(Representative who) {
  Caller& caller = callers_[who];
  const Task& task = context_.task(caller.call);
  if (task.is<Sync>()) {
    caller.is_held = task.stream == none ? caller.pending > 0 : stream(who, task.stream).first != none;
    if (!caller.is_held)
      context_.kernel.start_timer(gpus_.sync_latency, token(Signal::sync_ends, static_cast<int>(who)));
    return;
  }
  caller.is_held = caller.pending >= gpus_.queue;
  if (caller.is_held) return;
  enqueue(caller.call);
  context_.complete(caller.call, caller.call.cause);
}

void GpuStreams::enqueue(const Call& call) {
  const Plan::Entry& entry = context_.plan.entries[call.task];
  const int id = launches_.take();
  Launch& launch = launches_[id] = {call};
  for (const int named : entry.task->events) {
    const int task = entry.first_of_program + named;
    launch.events.push_back({context_.plan.task(task).stream, latest_launch(call.who, task)});
  }
  Stream& own = stream(call.who, entry.task->stream);
  (own.last == none ? own.first : launches_[own.last].next) = id;
  own.last = id;
  ++own.launched;
  if (entry.event != none) latest_launch(call.who, call.task) = own.launched;
  ++callers_[call.who].pending;
  start_due(call.who, call.cause);
}

void GpuStreams::start_due(Representative who, int cause) {
  for (int index = 0; index < context_.plan.streams; ++index) {
    Stream& own = stream(who, index);
    if (own.is_running || own.first == none) continue;
    Launch& launch = launches_[own.first];
    if (std::ranges::any_of(launch.events, [&](Event event) { return stream(who, event.stream).ended < event.count; }))
      continue;
    own.is_running = true;
    launch.call.cause = cause;
    launch.began = context_.now();
    Business& business = callers_[who].business;
    const bool is_kernel = context_.task(launch.call).is_kernel();
    ++(is_kernel ? business.kernels : business.copies);
    const double copy_latency = context_.setup.has_free_network ? 0 : gpus_.copy_latency;
    context_.kernel.start_timer(is_kernel ? gpus_.start_latency : copy_latency,
                                token(Signal::gpu_work_starts, own.first));
  }
}

void GpuStreams::run(int id) {
  const Call& call = launches_[id].call;
  const Setup& setup = context_.setup;
  const int rank = context_.folding.rank(call.who);
  if (context_.task(call).is_kernel()) {
    const auto kernel = context_.own_action<Compute>(call);
    const double alone = std::max(kernel.cost.seconds_at(gpus_.speed * setup.graph.efficiency),
                                  kernel.cost.memory_traffic / gpus_.memory_bandwidth);
    const double slowdown = TaskNoise{setup, context_.task(call), rank, call.step}.slowdown();
    return devices_.start(resources_.gpu_of(rank), id, alone * slowdown, kernel.has_high_priority);
  }
  const auto [bytes, direction] = context_.own_action<Copy>(call);
  const GpuPart part = direction == Direction::to_peer
                           ? GpuPart::link_out
                           : (direction == Direction::to_host ? GpuPart::to_host : GpuPart::from_host);
  const Use link{resources_.of_gpu(part, rank), 1};
  context_.note_size(call, bytes);
  if (link.resource == none || bytes == 0 || context_.is_free(call) || setup.has_free_network)
    return context_.kernel.start_timer(0, token(Signal::copy_ends, id));
  context_.tally.carried[link.resource].bytes += bytes;
  context_.tally.carried[link.resource].load += bytes;
  context_.kernel.start_flow({&link, 1}, bytes, unlimited, token(Signal::copy_ends, id));
}

void GpuStreams::end(int id) {
  const Launch& launch = launches_[id];
  Call call = launch.call;
  const Task& task = context_.task(call);
  context_.tally.stage_time[task.stage] += context_.now() - launch.began;
  if (context_.traces(call))
    context_.recorder.add_span(
        call.who, {&task, context_.setup.working_threads() + task.stream, 1, launch.began, context_.now(), call.step});
  Stream& own = stream(call.who, task.stream);
  own.first = launch.next;
  if (own.first == none) own.last = none;
  own.is_running = false;
  ++own.ended;
  launches_.give_back(id);

  Caller& caller = callers_[call.who];
  --(task.is_kernel() ? caller.business.kernels : caller.business.copies);
  --caller.pending;
  call.cause = context_.note_event(call);
  news_.push_back(call);
  start_due(call.who, call.cause);
  if (!caller.is_held) return;
  caller.call.cause = call.cause;
  go_on(call.who);
}

void GpuStreams::on_end(Token token) {
  const auto signal = static_cast<Signal>(token.kind);
  if (signal == Signal::gpu_work_starts) return run(token.subject);
  if (signal == Signal::copy_ends) return end(token.subject);
  if (signal == Signal::kernels_end) {
    for (const int id : devices_.on_alarm(token)) end(id);
    return;
  }
  Call& call = callers_[Representative{token.subject}].call;
  call.cause = context_.note_event(call);
  if (signal == Signal::launch_ends) return go_on(call.who);
  context_.complete(call, call.cause);
}

std::vector<int> GpuStreams::pending() const {
  std::vector<int> counts;
  counts.reserve(streams_.size());
  for (const Stream& each : streams_) counts.push_back(static_cast<int>(each.launched - each.ended));
  return counts;
}

int GpuStreams::oldest_step() const {
  int oldest = context_.setup.graph.steps;
  for (const Stream& each : streams_) {
    if (each.first != none) oldest = std::min(oldest, launches_[each.first].call.step);
  }
  return oldest;
}

}  // namespace overlapsim
