#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "replay/hardware/network.hpp"
#include "replay/mpi/member.hpp"
#include "replay/mpi/progress.hpp"
#include "replay/mpi/team_classes.hpp"

namespace overlapsim {

/// Runs a stage in step: each round is one flow for the whole team, and ends for all members together.
///
/// A member that sends k messages posts them one overhead o apart, so a round takes
///   o + the longest latency + max(its flow, (k - 1) o + one message alone) + the longest local work.
/// With o = 3 us, 15 messages of 8 B, a latency of 2 us and 1 GB/s, that is 3 + 2 + max(0.12, 42 + 0.008) = 47.008 us.
///
/// Members that wait for late ones exchange their first round's messages meanwhile, in waves. Only the rest is left for
/// the round itself.
class Lockstep {
 public:
  Lockstep(Context& context, Members& members, Network& network, Progress& progress)
      : context_(context), members_(members), network_(network), progress_(progress) {}

  /// Returns the march that the representatives of one class of `teams` then join.
  int open(TeamClasses& teams);
  /// Returns whether it was the last, with which the rounds begin.
  bool join(int id, int member);

  void on_wave_due(Token token);
  /// Once all that ends in an instant has been seen.
  void send_due_waves();
  void on_wave_moved(int id);

  void start_round(int id, int cause);
  void move(int id);
  void on_moved(int id);
  void end_flow(int id);
  void end_round(int id);

  /// Whether a sample of rounds has stood for a long series.
  bool has_sampled() const { return has_sampled_; }

 private:
  /// What the early members have sent of the first round.
  struct HeadStart {
    std::size_t members = 0;  ///< The first so many have exchanged all their messages, or are doing so.
    std::shared_ptr<const RoundLoad> sent;
    std::shared_ptr<const RoundLoad> wave;  ///< The part of that which is under way.
    bool is_due = false;
  };

  struct March {
    std::vector<int> members;
    TeamClasses* teams = nullptr;
    Call last;  ///< Its cause follows the rounds.
    const Stage* stage = nullptr;
    int round = 0;  ///< The first that is not done.
    int shown = 0;  ///< The round that is under way. It stands for `repeats` from `round` on.
    int repeats = 1;
    double bytes = 0;
    double local_seconds = 0;
    double hidden_delay = 0;  ///< Of a message, during which the links carry others.
    double round_start = 0;
    std::shared_ptr<const RoundLoad> load;
    bool has_requests = false;  ///< Whether some member's rounds may wait for its calls.
    int flows = 0;              ///< Under way: the round's own, and a wave.
    HeadStart head_start;
    std::uint32_t life = 0;  ///< Tells a stale timer.

    /// With those that have not joined yet.
    int size() const { return teams->representatives(teams->class_of(last.who)); }
  };

  void begin(int id);
  void await_wave(int id);
  void send_wave(int id);
  void start_flow(March& march, const RoundLoad& load, double bytes, Token token);
  bool is_eager(const March& march, double bytes) const;
  double overhead_in(const March& march, const RoundLoad& load, double bytes) const;

  void go_on(int id);
  void choose_round(March& march, bool may_sample);
  void load_round(March& march);
  void trace(const March& march);
  const Lowering::Kind& kind_of(const March& march) const { return *context_.plan.entries[march.last.task].collective; }

  Context& context_;
  Members& members_;
  Network& network_;
  Progress& progress_;
  Pool<March> marches_;
  std::vector<int> due_;
  ByRepresentative<char> is_present_;
  bool has_sampled_ = false;
};

/// Whether a stage has so many messages, after folding, that a sample of its rounds is to stand for them.
bool is_sampled(const Stage& stage, const Folding& folding);

}  // namespace overlapsim
