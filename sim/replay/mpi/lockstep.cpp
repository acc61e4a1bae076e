#include "replay/mpi/lockstep.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace overlapsim {
namespace {

constexpr double most_unsampled_messages = 1 << 23;

/// A sample has so many rounds, or fewer where a round holds several messages of a member.
constexpr double largest_sample = 128;
constexpr double smallest_sample = 64;

int sample_size(const Stage& stage) {
  return static_cast<int>(std::max(smallest_sample, largest_sample * stage.rounds / stage.sends));
}

}  // namespace

bool is_sampled(const Stage& stage, const Folding& folding) {
  return stage.is_series && stage.rounds > 2 * sample_size(stage) &&
         stage.sends * stage.share_of_members * folding.size() > most_unsampled_messages;
}

int Lockstep::open(TeamClasses& teams) {
  const int id = marches_.take();
  marches_[id].teams = &teams;
  return id;
}

bool Lockstep::join(int id, int member) {
  March& march = marches_[id];
  march.members.push_back(member);
  march.has_requests = march.has_requests || progress_.needs_calls(members_[member].call);
  march.last = members_[member].call;
  march.stage = members_[member].stage;
  const bool is_last = std::ssize(march.members) == march.size();
  if (is_last) {
    begin(id);
  } else {
    await_wave(id);
  }
  return is_last;
}

bool Lockstep::is_eager(const March& march, double bytes) const {
  return kind_of(march).on_all_ways(
      [&](bool is_within_node) { return context_.setup.platform.mpi.is_eager(bytes, is_within_node); });
}

/// Messages within a node and beyond it can differ in their eager limits, and so in what a GPU's buffer costs them. A
/// member with many messages pays for both kinds. With one each, the member that has the dearer kind sets the pace.
double Lockstep::overhead_in(const March& march, const RoundLoad& load, double bytes) const {
  const MpiSpec& mpi = context_.setup.platform.mpi;
  const double within = context_.overhead(march.last, [&] { return mpi.is_eager(bytes, true); });
  const double beyond = context_.overhead(march.last, [&] { return mpi.is_eager(bytes, false); });
  const double share_within = load.footprint.in_node / std::max(1.0, load.footprint.messages);
  if (load.most_sends <= 1 && share_within > 0 && share_within < 1) return std::max(within, beyond);
  return beyond + (within - beyond) * share_within;
}

void Lockstep::begin(int id) {
  March& march = marches_[id];
  const Member& last = members_[march.members.back()];
  march.life = next_version(march.life);
  if (context_.setup.has_free_network) return context_.kernel.start_timer(0, token(Signal::round_ends, id));
  if (kind_of(march).collective.measured_time) {
    // Its messages count as traffic, though they load no link.
    for (; march.stage != last.end; ++march.stage) {
      for (march.round = 0; march.round < march.stage->rounds; march.round += march.repeats) {
        choose_round(march, context_.may_approximate && is_sampled(*march.stage, context_.folding));
        load_round(march);
      }
    }
    march.stage = nullptr;
    march.bytes = 0;
  }
  go_on(id);
}

void Lockstep::go_on(int id) {
  const March& march = marches_[id];
  const auto leaves_at_post = [&] { return march.stage != nullptr && is_eager(march, march.stage->round(0).bytes); };
  int transfer = none;
  for (const int member_id : march.members) {
    if (!march.has_requests) break;
    const Member& member = members_[member_id];
    if (!progress_.needs_calls(member.call) || (march.round == 0 && !member.has_begun && leaves_at_post())) continue;
    if (transfer == none) transfer = progress_.hold(token(Signal::round_starts, id), march.last.cause);
    progress_.await_call(transfer, member.call.who);
  }
  if (transfer == none) start_round(id, march.last.cause);
}

/// The first and the last round run as they are. Those between are cut into equal runs, and one round stands for each:
/// 1,002 rounds with a sample of 128 make runs of 8. Its place in the run goes by the golden ratio, so that it keeps
/// no rhythm with the nodes or the switches.
void Lockstep::choose_round(March& march, bool may_sample) {
  const Stage& stage = *march.stage;
  march.shown = march.round;
  march.repeats = 1;
  if (!may_sample || march.round == 0 || march.round + 1 == stage.rounds) return;
  const int run = ceil_div(stage.rounds - 2, sample_size(stage));
  march.repeats = std::min(run, stage.rounds - 1 - march.round);
  march.shown += static_cast<int>(march.repeats * std::fmod(std::numbers::phi * (1 + (march.round - 1.0) / run), 1));
  has_sampled_ = true;
}

void Lockstep::load_round(March& march) {
  const Round round = march.stage->round(march.shown);
  march.load = march.teams->load(march.teams->class_of(march.last.who), context_.plan.entries[march.last.task],
                                 *march.stage, round.pattern);
  march.bytes = round.bytes;
  march.local_seconds =
      round.local_seconds(march.load->most_received, context_.setup.platform.mpi) * context_.slowdown(march.last);
  network_.count(march.load->footprint, round.bytes, march.repeats);
  context_.note_size(march.last, round.bytes * march.load->largest_share);
}

void Lockstep::start_round(int id, int cause) {
  March& march = marches_[id];
  march.last.cause = cause;
  march.round_start = context_.now();
  if (const auto& measured = kind_of(march).collective.measured_time)
    return context_.kernel.start_timer(*measured, token(Signal::round_ends, id));
  // A run of rounds would get by on one call, so members that may need more take the rounds singly.
  choose_round(march, context_.may_approximate && is_sampled(*march.stage, context_.folding) &&
                          std::all_of(march.members.begin(), march.members.end(), [&](int member) {
                            return !progress_.needs_calls(members_[member].call) ||
                                   progress_.is_inside(members_[member].call.who);
                          }));
  load_round(march);
  const MpiSpec& mpi = context_.setup.platform.mpi;
  const RoundLoad& load = *march.load;
  if (march.stage->is_offloaded) {
    const double route = std::max(0.0, load.footprint.most_hops) * context_.setup.platform.network.hop_latency;
    march.local_seconds = 0;
    ++march.flows;
    return context_.kernel.start_timer((mpi.offload_latency + route) * context_.slowdown(march.last),
                                       token(Signal::round_is_relayed, id));
  }
  const double largest = march.bytes * load.largest_share;
  // Where each member passes one eager message on round a ring, no one waits for a slow link but the chain of messages
  // that crosses it, and a chain meets near and far partners as often as they occur.
  const bool is_shift = march.stage->is_ring || (march.stage->symmetry == Symmetry::rotation && load.most_sends == 1);
  const bool leaves_nodes_eagerly =
      march.stage->is_ring && load.footprint.most_hops != none && mpi.is_eager(largest, false);
  const bool is_pipelined = leaves_nodes_eagerly || (is_shift && is_eager(march, largest));
  const double latency = is_pipelined           ? network_.mean_latency(load.footprint, largest)
                         : march.stage->is_ring ? network_.ring_latency(load.footprint, largest)
                                                : network_.latency(load.footprint, largest);
  const double delay =
      overhead_in(march, load, largest) * (largest > 0 ? 1 : std::max(load.most_sends, load.most_receives)) + latency;
  // An eager ring's members drift apart, so that some move bytes while others wait out their latency.
  march.hidden_delay = march.stage->is_ring && is_pipelined && largest > 0 && load.footprint.in_node > 0 ? delay : 0;
  context_.kernel.start_timer((delay - march.hidden_delay) * march.repeats * context_.slowdown(march.last),
                              token(Signal::round_moves, id));
}

void Lockstep::start_flow(March& march, const RoundLoad& load, double bytes, Token token) {
  const double largest = bytes * load.largest_share;
  const double posting = (std::max(load.most_sends, load.most_receives) - 1) * overhead_in(march, load, largest);
  const double moving = march.hidden_delay > 0 ? network_.mean_transfer(load.footprint, largest)
                                               : largest / network_.top_rate(load.footprint, largest);
  const double shortest = march.hidden_delay + posting + moving;
  network_.occupy(load.footprint, load.streams, 1);
  network_.start_flow(load.footprint, bytes, shortest > 0 ? bytes / shortest : unlimited, token,
                      network_.effort_of(march.last, march.stage), march.repeats);
  ++march.flows;
}

void Lockstep::move(int id) {
  March& march = marches_[id];
  if (march.bytes * march.load->largest_share == 0) {
    ++march.flows;
    return end_flow(id);
  }
  if (const auto sent = std::exchange(march.head_start.sent, {})) {
    auto rest = std::make_shared<RoundLoad>(*march.load);
    rest->footprint.take_off(sent->footprint);
    march.load = rest;
  }
  start_flow(march, *march.load, march.bytes, token(Signal::round_has_moved, id));
}

void Lockstep::on_moved(int id) {
  network_.occupy(marches_[id].load->footprint, marches_[id].load->streams, -1);
  end_flow(id);
}

void Lockstep::end_flow(int id) {
  March& march = marches_[id];
  if (--march.flows > 0) return;
  trace(march);
  if (march.local_seconds == 0) return end_round(id);
  context_.kernel.start_timer(march.local_seconds * march.repeats, token(Signal::round_ends, id));
}

void Lockstep::trace(const March& march) {
  if (!context_.recorder.traces_step(march.last.step)) return;
  for (const int member : march.members) {
    const Call& call = members_[member].call;
    if (!context_.traces(call)) continue;
    const Transfer transfer{&context_.task(call), march.bytes * march.repeats, march.round_start, context_.now()};
    context_.recorder.add_round(call.who, transfer, kind_of(march), march.stage, march.shown, none);
  }
}

void Lockstep::end_round(int id) {
  March& march = marches_[id];
  const bool is_free = context_.setup.has_free_network;
  const bool is_measured = kind_of(march).collective.measured_time.has_value();
  if (is_measured && !is_free) trace(march);
  march.last.cause = context_.note_event(march.last);
  march.round += march.repeats;
  if (!is_free && !is_measured && march.round < march.stage->rounds) return go_on(id);
  for (const int member : march.members) {
    members_[member].call.cause = march.last.cause;
    members_[member].has_begun = true;
    members_.done_with_stage.push_back(member);
  }
  march = {.life = march.life};
  marches_.give_back(id);
}

}  // namespace overlapsim
