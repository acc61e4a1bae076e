#include "replay/mpi/member_rounds.hpp"

namespace overlapsim {

void MemberRounds::begin(int id) {
  if (id >= std::ssize(places_)) places_.resize(id + 1);
  const Member& member = members_[id];
  std::tie(places_[id].round, places_[id].end) = member.stage->rounds_of(member.team.place);
  find_round(id);
}

void MemberRounds::find_round(int id) {
  const Member& member = members_[id];
  for (Place& place = places_[id]; place.round < place.end; ++place.round) {
    const Round round = member.stage->round(place.round);
    const Partners receives = round.pattern.receives(member.team.place);
    place.sends = round.pattern.sends(member.team.place);
    if (place.sends.empty() && receives.empty()) continue;
    double received = 0;
    for (const Partner& partner : receives) received += partner.share;
    place.bytes = round.bytes;
    place.local_seconds = context_.setup.has_free_network ? 0
                                                          : round.local_seconds(received, context_.setup.platform.mpi) *
                                                                context_.slowdown(member.call);
    place.receives = std::ssize(receives);
    if (!member.has_begun || !progress_.needs_calls(member.call)) return post_round(id, member.call.cause);
    return progress_.await_call(progress_.hold(token(Signal::member_posts, id), member.call.cause), member.call.who);
  }
  members_.done_with_stage.push_back(id);
}

RoundPost MemberRounds::post_of(int id) {
  const Member& member = members_[id];
  // The call that lets a later round begin also serves its rendezvous.
  return {member.call, member.stage, places_[id].round, !member.has_begun && progress_.needs_calls(member.call)};
}

void MemberRounds::post_round(int id, int cause) {
  Place& place = places_[id];
  members_[id].call.cause = cause;
  place.posted = 0;
  place.open = place.receives + std::ssize(place.sends);
  for (int receive = 0; receive < place.receives; ++receive) messages_.post_receive(post_of(id));
  post_sends(id);
}

/// Up to the next one that has an overhead to pay.
void MemberRounds::post_sends(int id) {
  const Member& member = members_[id];
  for (const Place& place = places_[id]; place.posted < std::ssize(place.sends); send_next(id)) {
    const Partner next = place.sends[place.posted];
    const auto is_eager = [&] {
      return context_.is_eager(member.call, place.bytes * next.share, member.team.rank_at(next.peer));
    };
    if (const double overhead = context_.overhead(member.call, is_eager); overhead > 0)
      return context_.kernel.start_timer(overhead * context_.slowdown(member.call), token(Signal::member_sends, id));
  }
}

void MemberRounds::send_next(int id) {
  Place& place = places_[id];
  const int index = place.posted++;
  const auto [peer, share] = place.sends[index];
  messages_.post_send(post_of(id), index, members_[id].team.rank_at(peer), place.bytes * share);
}

void MemberRounds::on_overhead_paid(int id) {
  members_[id].call.cause = context_.note_event(members_[id].call);
  send_next(id);
  post_sends(id);
}

void MemberRounds::on_message(const Call& call) {
  const int id = call.member;
  Place& place = places_[id];
  if (--place.open > 0) return;
  members_[id].call.cause = call.cause;
  members_[id].has_begun = true;
  ++place.round;
  if (place.local_seconds > 0)
    return context_.kernel.start_timer(place.local_seconds, token(Signal::member_has_worked, id));
  find_round(id);
}

void MemberRounds::on_local_work_done(int id) {
  members_[id].call.cause = context_.note_event(members_[id].call);
  find_round(id);
}

}  // namespace overlapsim
