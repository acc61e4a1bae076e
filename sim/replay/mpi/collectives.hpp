#pragma once

#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "replay/mpi/gates.hpp"
#include "replay/mpi/group_classes.hpp"

namespace overlapsim {

/// Collectives, each round one flow for the whole group. Members meet in the order in which their programs list the
/// collectives along those axes.
class Collectives {
 public:
  Collectives(Context& context, Network& network, Gates& gates);

  void arrive(const Call& call);

  void start_round(int id, int cause);
  void move(int id);
  void end_round(int id);

 private:
  struct Meeting {
    std::vector<Call> calls;
    Call last;  ///< Its cause follows the rounds.
    int group = 0;
    Algorithm algorithm = Algorithm::direct;
    const Grid* grid = nullptr;
    bool all_block = true;
    int round = 0;
    int rounds = 0;
    double bytes = 0;
    double round_start = 0;
    std::shared_ptr<const RoundLoad> load;
  };

  struct Channel {
    GroupClasses groups;
    std::vector<std::map<int, int>> open;  ///< By class and ordinal: meetings that members are still missing from.
  };

  GroupClasses& groups_of(const Call& call) { return channels_[context_.plan.entries[call.task].channel].groups; }
  void check_match(const Call& one, const Call& other) const;
  void begin(int id);
  void go_on(int id);
  Round load_round(Meeting& meeting);

  Context& context_;
  Network& network_;
  Gates& gates_;
  std::size_t kept_uses_ = 0;
  std::deque<Channel> channels_;
  Pool<Meeting> meetings_;
};

}  // namespace overlapsim
