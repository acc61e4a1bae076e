#include "replay/mpi/collectives.hpp"

namespace overlapsim {

Collectives::Collectives(Context& context, Network& network, Messages& messages, Progress& progress)
    : context_(context),
      network_(network),
      receipts_(messages.receipts()),
      progress_(progress),
      pacing_(context.setup, context.plan),
      by_messages_(context, members_, messages, progress),
      lockstep_(context, members_, network, progress) {}

void Collectives::arrive(const Call& call) {
  const Lowering::Kind& kind = *context_.plan.entries[call.task].collective;
  const Stages& stages = kind.plan_of(context_.folding.rank(call.who)).stages;
  const int id = members_.pool.take();
  members_[id] = {call, stages.data(), stages.data() + stages.size()};
  members_[id].call.member = id;
  progress_.on_post(call.who);
  if (kind.collective.measured_time) {
    const bool is_in_boxes = !stages.empty() && stages.front().level == Level::box;
    return meet(id, is_in_boxes ? Level::box : Level::group);
  }
  const double latency = context_.setup.platform.mpi.latency_of(kind.collective.op) * context_.slowdown(call);
  if (latency == 0 || stages.empty() || context_.setup.has_free_network) return enter_stage(id);
  context_.kernel.start_timer(latency, token(Signal::member_enters, id));
}

/// The next one that the member has a team in, from its present stage on.
void Collectives::enter_stage(int id) {
  Member& member = members_[id];
  const Lowering::Kind& kind = kind_of(member);
  for (; member.stage != member.end; ++member.stage) {
    const std::optional<Team> team = kind.team_of(context_.folding.rank(member.call.who), *member.stage);
    if (!team) continue;
    member.team = *team;
    return pacing_.of(kind, *member.stage) == Pace::by_messages ? by_messages_.begin(id)
                                                                : meet(id, member.stage->level);
  }
  member.call.member = none;
  context_.complete(member.call, member.call.cause);
  members_.pool.give_back(id);
}

void Collectives::meet(int id, Level level) {
  const Member& member = members_[id];
  const Groups& teams = kind_of(member).communicators->teams(level);
  TeamClasses& classes = classes_.try_emplace(&teams, context_, network_.footprints(), teams, kept_uses_).first->second;
  const int team_class = classes.class_of(member.call.who);
  const MeetingKey key{context_.plan.entries[member.call.task].channel, member.call.step,
                       member.stage == member.end ? 0 : member.stage->slot, level, team_class};
  const auto [meeting, is_first] = meetings_.try_emplace(key);
  if (is_first) meeting->second = lockstep_.open(classes);
  if (lockstep_.join(meeting->second, id)) meetings_.erase(meeting);
}

void Collectives::act() {
  std::vector<Call>& messages = context_.completed_in_rounds;
  for (receipts_.act(); !messages.empty() || !members_.done_with_stage.empty(); receipts_.act()) {
    for (const Call& message : std::exchange(messages, {})) by_messages_.on_message(message);
    for (const int id : std::exchange(members_.done_with_stage, {})) {
      Member& member = members_[id];
      member.stage = kind_of(member).collective.measured_time ? member.end : member.stage + 1;
      enter_stage(id);
    }
  }
  lockstep_.send_due_waves();
}

void Collectives::on_release(Token token, int cause) {
  if (static_cast<Signal>(token.kind) == Signal::round_starts) return lockstep_.start_round(token.subject, cause);
  members_[token.subject].call.cause = cause;
  context_.kernel.start_timer(0, token);
}

void Collectives::on_end(Token token) {
  const int id = token.subject;
  switch (static_cast<Signal>(token.kind)) {
    case Signal::member_enters:
      members_[id].call.cause = context_.note_event(members_[id].call);
      return enter_stage(id);
    case Signal::member_posts:
      return by_messages_.post_round(id, members_[id].call.cause);
    case Signal::member_sends:
      return by_messages_.on_overhead_paid(id);
    case Signal::member_has_worked:
      return by_messages_.on_local_work_done(id);
    case Signal::wave_is_due:
      return lockstep_.on_wave_due(token);
    case Signal::wave_has_moved:
      return lockstep_.on_wave_moved(id);
    case Signal::round_moves:
      return lockstep_.move(id);
    case Signal::round_has_moved:
      return lockstep_.on_moved(id);
    case Signal::round_is_relayed:
      return lockstep_.end_flow(id);
    default:
      return lockstep_.end_round(id);
  }
}

}  // namespace overlapsim
