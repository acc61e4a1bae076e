#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include <boost/container_hash/hash.hpp>

#include "replay/mpi/lockstep.hpp"
#include "replay/mpi/member_rounds.hpp"
#include "replay/mpi/pacing.hpp"

namespace overlapsim {

/// Takes each member of a collective through the stages of its plan, and has each stage run at its pace.
class Collectives {
 public:
  Collectives(Context& context, Network& network, Messages& messages, Progress& progress);

  void arrive(const Call& call);
  /// Takes the signals of members and rounds.
  void on_end(Token token);
  /// Of a round that was held for calls.
  void on_release(Token token, int cause);

  /// Completes the receives whose turn it is, and moves on the members whose messages or stages are complete.
  void act();

  const Pacing& pacing() const { return pacing_; }
  bool has_sampled() const { return lockstep_.has_sampled(); }

 private:
  using MeetingKey = std::tuple<int, int, int, Level, int>;  ///< Channel, step, slot, level, and class of teams.

  void enter_stage(int id);
  void meet(int id, Level level);
  const Lowering::Kind& kind_of(const Member& member) const {
    return *context_.plan.entries[member.call.task].collective;
  }

  Context& context_;
  Network& network_;
  Receipts& receipts_;
  Progress& progress_;
  Pacing pacing_;
  Members members_;
  MemberRounds by_messages_;
  Lockstep lockstep_;
  std::size_t kept_uses_ = 0;
  std::map<const Groups*, TeamClasses> classes_;
  std::unordered_map<MeetingKey, int, boost::hash<MeetingKey>> meetings_;  ///< The marches that wait for members.
};

}  // namespace overlapsim
