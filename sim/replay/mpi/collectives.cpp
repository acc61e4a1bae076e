#include "replay/mpi/collectives.hpp"

#include <algorithm>
#include <tuple>

#include "base/error.hpp"

namespace overlapsim {

Collectives::Collectives(Context& context, Network& network, Progress& progress)
    : context_(context), network_(network), progress_(progress) {
  for (const AxisSet axes : context.plan.group_axes) {
    Channel& channel = channels_.emplace_back(Channel{GroupClasses(context, network, axes, kept_uses_), {}});
    channel.open.resize(channel.groups.count());
  }
}

void Collectives::check_match(const Call& one, const Call& other) const {
  const auto signature = [&](const Call& member) {
    const auto& collective = context_.action<Collective>(member);
    return std::tuple(collective.op, collective.algorithm, collective.bytes, collective.measured_time, member.step);
  };
  if (signature(one) == signature(other)) return;
  const auto name = [&](const Call& member) {
    return printable(context_.setup.graph.names[context_.task(member).name]);
  };
  refuse(R"(task "{}" on rank {} meets "{}" on rank {}, which differs: members of a group must list the same )"
         "collectives, with the same bytes and algorithm, in the same order",
         name(one), context_.folding.rank(one.who), name(other), context_.folding.rank(other.who));
}

void Collectives::arrive(const Call& member) {
  const Plan::Entry& entry = context_.plan.entries[member.task];
  Channel& channel = channels_[entry.channel];
  const int group = channel.groups.class_of(member.who);
  std::map<int, int>& open = channel.open[group];
  const auto [found, is_first] = open.try_emplace(entry.ordinal);
  const int id = is_first ? found->second = calls_.take() : found->second;
  if (is_first) {
    calls_[id].members.clear();
    calls_[id].all_block = true;
  } else {
    check_match(calls_[id].last, member);
  }
  CollectiveCall& call = calls_[id];
  call.members.push_back(member);
  call.last = member;
  call.group = group;
  call.all_block = call.all_block && entry.task->mode == Mode::blocking;
  progress_.on_post(member.who);
  if (call.members.size() < channel.groups.representatives(group).size()) return;
  open.erase(found);
  begin(id);
}

void Collectives::begin(int id) {
  CollectiveCall& call = calls_[id];
  const auto& collective = context_.action<Collective>(call.last);
  GroupClasses& groups = groups_of(call.last);
  call.algorithm = choose_algorithm(collective, groups.group_size(), context_.setup.platform.mpi);
  call.grid = &groups.grid(call.group, call.algorithm);
  call.rounds = count_rounds(collective.op, call.algorithm, *call.grid);
  call.round = 0;
  if (context_.setup.has_free_network) {
    call.rounds = std::min(call.rounds, 1);
  } else if (collective.measured_time) {
    for (; call.round < call.rounds; ++call.round) load_round(call);
    if (call.rounds != 1) call.pattern.reset();
    call.round = 0;
    call.rounds = 1;
  }
  go_on(id);
}

void Collectives::go_on(int id) {
  CollectiveCall& call = calls_[id];
  if (call.round == call.rounds) {
    for (const Call& member : call.members) context_.complete(member, call.last.cause);
    call.load.reset();
    calls_.give_back(id);
  } else if (call.all_block || !progress_.needs_calls()) {
    start_round(id, call.last.cause);
  } else {
    const int transfer = progress_.hold(token(Signal::round_starts, id), call.last.cause);
    for (const Call& member : call.members) progress_.await_call(transfer, member.who);
  }
}

Round Collectives::load_round(CollectiveCall& call) {
  const auto& collective = context_.action<Collective>(call.last);
  const Round round = round_of(collective.op, call.algorithm, *call.grid, collective.bytes, call.round);
  call.pattern = round.pattern;
  call.load = groups_of(call.last).load(call.group, call.algorithm, round.pattern);
  network_.count(call.load->footprint, round.bytes, context_.task(call.last).stage);
  return round;
}

void Collectives::start_round(int id, int cause) {
  CollectiveCall& call = calls_[id];
  const auto& collective = context_.action<Collective>(call.last);
  call.last.cause = cause;
  call.round_start = context_.now();
  call.bytes = 0;
  if (context_.setup.has_free_network) return context_.kernel.start_timer(0, token(Signal::round_ends, id));
  double delay = collective.measured_time.value_or(0);
  if (!collective.measured_time) {
    const MpiSpec& mpi = context_.setup.platform.mpi;
    const Round round = load_round(call);
    call.bytes = round.bytes;
    delay = mpi.overhead * (round.pattern.kind == Pattern::Kind::all_pairs ? call.grid->size() - 1 : 1) +
            network_.latency(call.load->footprint, round.bytes);
    if (call.round == 0) delay += mpi.latency_of(name_of(collective.op, collective_op_names));
  }
  context_.kernel.start_timer(delay, token(call.bytes > 0 ? Signal::round_moves : Signal::round_ends, id));
}

void Collectives::move(int id) {
  const CollectiveCall& call = calls_[id];
  network_.crowd(call.load->streams, 1);
  network_.start_flow(call.load->footprint, call.bytes, token(Signal::round_ends, id));
}

void Collectives::end_round(int id) {
  CollectiveCall& call = calls_[id];
  if (call.bytes > 0) network_.crowd(call.load->streams, -1);
  if (context_.recorder.traces_step(call.last.step)) {
    for (const Call& member : call.members) {
      if (!context_.traces(member)) continue;
      context_.recorder.add_transfer(
          member.who, {&context_.task(member), call.bytes, call.round_start, context_.now(), call.pattern});
    }
  }
  call.last.cause = context_.note_event(call.last);
  ++call.round;
  go_on(id);
}

}  // namespace overlapsim
