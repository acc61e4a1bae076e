#pragma once

#include "replay/mpi/member.hpp"
#include "replay/mpi/messages.hpp"

namespace overlapsim {

/// Runs a stage message by message. In each round a member posts its receives, posts its sends one overhead apart,
/// waits for them all, and does its local work.
class MemberRounds {
 public:
  MemberRounds(Context& context, Members& members, Messages& messages, Progress& progress)
      : context_(context), members_(members), messages_(messages), progress_(progress) {}

  void begin(int id);

  void post_round(int id, int cause);
  void on_overhead_paid(int id);
  /// One of a member's sends or receives is complete.
  void on_message(const Call& call);
  void on_local_work_done(int id);

 private:
  struct Place {
    int round = 0;
    int end = 0;
    double bytes = 0;
    double local_seconds = 0;
    Partners sends;
    int posted = 0;
    int receives = 0;
    int open = 0;  ///< Sends and receives that are not complete.
  };

  void find_round(int id);
  void post_sends(int id);
  void send_next(int id);
  RoundPost post_of(int id);

  Context& context_;
  Members& members_;
  Messages& messages_;
  Progress& progress_;
  std::vector<Place> places_;  ///< By member.
};

}  // namespace overlapsim
