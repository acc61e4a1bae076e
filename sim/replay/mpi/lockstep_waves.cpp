// The first round's messages among the members that wait for the rest of their team.

#include "replay/mpi/lockstep.hpp"

namespace overlapsim {
namespace {

/// Members wait for others so long, as a share of the time that the round's bytes take through a node's links. Waves
/// are dear to simulate, and in a shorter wait they would gain less than this share.
constexpr double patience = 0.05;

/// A wave takes in one in so many of the members that the last one left out, so a team has few waves.
constexpr std::size_t least_part = 4;

}  // namespace

void Lockstep::await_wave(int id) {
  March& march = marches_[id];
  HeadStart& start = march.head_start;
  const std::size_t left_out = march.size() - start.members;
  if (start.is_due || start.wave || (march.members.size() - start.members) * least_part < left_out) return;
  if (context_.setup.has_free_network || kind_of(march).collective.measured_time || progress_.needs_calls(march.last))
    return;
  const Stage& stage = *march.stage;
  if (stage.is_offloaded) return;
  if (stage.rounds > 1 && (stage.is_series || stage.is_ring)) return;  // One round is a small part of these.
  const Platform& platform = context_.setup.platform;
  const double wait = patience * stage.round(0).bytes * stage.sends / stage.rounds * context_.setup.job.ranks_per_node /
                      (platform.network.link_bandwidth * platform.network.nics);
  if (wait <= patience * platform.mpi.latency) return;
  start.is_due = true;
  context_.kernel.start_timer(wait * context_.slowdown(march.last), token(Signal::wave_is_due, id, march.life));
}

void Lockstep::on_wave_due(Token token) {
  if (marches_[token.subject].life == token.version) due_.push_back(token.subject);
}

void Lockstep::send_due_waves() {
  for (const int id : due_) send_wave(id);
  due_.clear();
}

void Lockstep::send_wave(int id) {
  March& march = marches_[id];
  const int team_class = march.teams->class_of(march.last.who);
  if (std::ssize(march.members) == march.size()) return;
  if (is_present_.empty()) is_present_ = ByRepresentative<char>(context_.folding.size());
  for (const int member : march.members) is_present_[members_[member].call.who] = 1;
  const Round round = march.stage->round(0);
  const auto sent = std::make_shared<const RoundLoad>(
      march.teams->load_among(team_class, context_.plan.entries[march.last.task], *march.stage, round.pattern,
                              [&](int rank) { return is_present_[context_.folding.representative_of(rank)] != 0; }));
  for (const int member : march.members) is_present_[members_[member].call.who] = 0;

  HeadStart& start = march.head_start;
  const auto earlier = std::exchange(start.sent, sent);
  start.members = march.members.size();
  start.is_due = false;
  if (sent->footprint.messages == (earlier ? earlier->footprint.messages : 0)) return;
  auto wave = std::make_shared<RoundLoad>(*sent);
  if (earlier) wave->footprint.take_off(earlier->footprint);
  start.wave = wave;
  start_flow(march, *wave, round.bytes, token(Signal::wave_has_moved, id));
}

void Lockstep::on_wave_moved(int id) {
  March& march = marches_[id];
  const auto wave = std::exchange(march.head_start.wave, {});
  network_.occupy(wave->footprint, wave->streams, -1);
  // The round's own flow takes `sent` away as it starts.
  if (!march.head_start.sent) return end_flow(id);
  --march.flows;
  if (std::ssize(march.members) < march.size()) await_wave(id);
}

}  // namespace overlapsim
