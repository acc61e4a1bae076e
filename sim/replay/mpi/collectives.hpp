#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "replay/mpi/group_classes.hpp"
#include "replay/mpi/progress.hpp"

namespace overlapsim {

/// Collectives, each round one flow for the whole group. Members are matched in the order in which their programs list
/// the collectives along those axes.
class Collectives {
 public:
  Collectives(Context& context, Network& network, Progress& progress);

  void arrive(const Call& member);

  void start_round(int id, int cause);
  void move(int id);
  void end_round(int id);

 private:
  /// One collective of one group, from its first member's arrival to its last round.
  struct CollectiveCall {
    std::vector<Call> members;
    Call last;  ///< Its cause follows the rounds.
    int group = 0;
    Algorithm algorithm = Algorithm::direct;
    const Grid* grid = nullptr;
    bool all_block = true;
    int round = 0;
    int rounds = 0;
    double bytes = 0;
    double round_start = 0;
    std::optional<Pattern> pattern;
    std::shared_ptr<const RoundLoad> load;
  };

  struct Channel {
    GroupClasses groups;
    std::vector<std::map<int, int>> open;  ///< By class and ordinal: calls that members are still missing from.
  };

  GroupClasses& groups_of(const Call& call) { return channels_[context_.plan.entries[call.task].channel].groups; }
  void check_match(const Call& one, const Call& other) const;
  void begin(int id);
  void go_on(int id);
  Round load_round(CollectiveCall& call);

  Context& context_;
  Network& network_;
  Progress& progress_;
  std::size_t kept_uses_ = 0;
  std::deque<Channel> channels_;
  Pool<CollectiveCall> calls_;
};

}  // namespace overlapsim
