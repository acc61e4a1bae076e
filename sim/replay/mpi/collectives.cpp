#include "replay/mpi/collectives.hpp"

#include <algorithm>
#include <tuple>

#include "base/error.hpp"

namespace overlapsim {

Collectives::Collectives(Context& context, Network& network, Gates& gates)
    : context_(context), network_(network), gates_(gates) {
  for (const AxisSet axes : context.plan.group_axes) {
    Channel& channel = channels_.emplace_back(Channel{GroupClasses(context, network, axes, kept_uses_), {}});
    channel.open.resize(channel.groups.count());
  }
}

void Collectives::check_match(const Call& one, const Call& other) const {
  const auto signature = [&](const Call& call) {
    const auto& collective = context_.action<Collective>(call);
    return std::tuple(collective.op, collective.algorithm, collective.bytes, collective.measured_time, call.step);
  };
  if (signature(one) == signature(other)) return;
  const auto name = [&](const Call& call) { return printable(context_.setup.graph.names[context_.task(call).name]); };
  refuse(R"(task "{}" on rank {} meets "{}" on rank {}, which differs: members of a group must list the same )"
         "collectives, with the same bytes and algorithm, in the same order",
         name(one), context_.folding.rank(one.twin), name(other), context_.folding.rank(other.twin));
}

void Collectives::arrive(const Call& call) {
  const Plan::Entry& entry = context_.plan.entries[call.task];
  Channel& channel = channels_[entry.channel];
  const int group = channel.groups.class_of(call.twin);
  std::map<int, int>& open = channel.open[group];
  const auto [found, is_first] = open.try_emplace(entry.ordinal);
  const int id = is_first ? found->second = meetings_.take() : found->second;
  if (is_first) {
    meetings_[id].calls.clear();
    meetings_[id].all_block = true;
  } else {
    check_match(meetings_[id].last, call);
  }
  Meeting& meeting = meetings_[id];
  meeting.calls.push_back(call);
  meeting.last = call;
  meeting.group = group;
  meeting.all_block = meeting.all_block && entry.task->mode == Mode::blocking;
  gates_.on_post(call.twin);
  if (meeting.calls.size() < channel.groups.twins(group).size()) return;
  open.erase(found);
  begin(id);
}

void Collectives::begin(int id) {
  Meeting& meeting = meetings_[id];
  const auto& collective = context_.action<Collective>(meeting.last);
  GroupClasses& groups = groups_of(meeting.last);
  meeting.algorithm = choose_algorithm(collective, groups.group_size(), context_.setup.platform.mpi);
  meeting.grid = &groups.grid(meeting.group, meeting.algorithm);
  meeting.rounds = count_rounds(collective.op, meeting.algorithm, *meeting.grid);
  meeting.round = 0;
  if (collective.measured_time) {
    for (; meeting.round < meeting.rounds; ++meeting.round) load_round(meeting);
    meeting.round = 0;
    meeting.rounds = 1;
  }
  go_on(id);
}

void Collectives::go_on(int id) {
  Meeting& meeting = meetings_[id];
  if (meeting.round == meeting.rounds) {
    for (const Call& call : meeting.calls) context_.complete(call, meeting.last.cause);
    meeting.load.reset();
    meetings_.give_back(id);
  } else if (meeting.all_block || !gates_.apply()) {
    start_round(id, meeting.last.cause);
  } else {
    const int gate = gates_.put_up(token(Signal::round_starts, id), meeting.last.cause);
    for (const Call& call : meeting.calls) gates_.need(gate, call.twin);
  }
}

Round Collectives::load_round(Meeting& meeting) {
  const auto& collective = context_.action<Collective>(meeting.last);
  const Round round = round_of(collective.op, meeting.algorithm, *meeting.grid, collective.bytes, meeting.round);
  meeting.load = groups_of(meeting.last).load(meeting.group, meeting.algorithm, round.pattern);
  network_.count(meeting.load->footprint, round.bytes, context_.task(meeting.last).stage);
  return round;
}

void Collectives::start_round(int id, int cause) {
  Meeting& meeting = meetings_[id];
  const auto& collective = context_.action<Collective>(meeting.last);
  meeting.last.cause = cause;
  meeting.round_start = context_.now();
  meeting.bytes = 0;
  double delay = collective.measured_time.value_or(0);
  if (!collective.measured_time) {
    const MpiSpec& mpi = context_.setup.platform.mpi;
    const Round round = load_round(meeting);
    meeting.bytes = round.bytes;
    delay = mpi.overhead * (round.pattern.kind == Pattern::Kind::all_pairs ? meeting.grid->size() - 1 : 1) +
            network_.latency(meeting.load->footprint, round.bytes);
    if (meeting.round == 0) delay += mpi.latency_of(name_of(collective.op, collective_op_names));
  }
  context_.kernel.start_timer(delay, token(meeting.bytes > 0 ? Signal::round_moves : Signal::round_ends, id));
}

void Collectives::move(int id) {
  const Meeting& meeting = meetings_[id];
  network_.crowd(meeting.load->streams, 1);
  network_.start_flow(meeting.load->footprint, meeting.bytes, token(Signal::round_ends, id));
}

void Collectives::end_round(int id) {
  Meeting& meeting = meetings_[id];
  if (meeting.bytes > 0) network_.crowd(meeting.load->streams, -1);
  if (context_.recorder.traces_step(meeting.last.step)) {
    for (const Call& call : meeting.calls) {
      if (!context_.traces(call)) continue;
      context_.recorder.add_transfer(
          {call.twin, &context_.task(call), meeting.bytes, meeting.round_start, context_.now()});
    }
  }
  meeting.last.cause = context_.note_event(meeting.last);
  ++meeting.round;
  go_on(id);
}

}  // namespace overlapsim
