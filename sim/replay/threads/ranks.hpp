#pragma once

#include <vector>

#include "replay/accounting/ledger.hpp"
#include "replay/hardware/writes.hpp"
#include "replay/mpi/collectives.hpp"
#include "replay/mpi/messages.hpp"
#include "replay/threads/agenda.hpp"
#include "replay/threads/runs.hpp"

namespace overlapsim {

/// What ranks hand their tasks to.
struct Services {
  explicit Services(Context& context)
      : resources(context),
        network(context, resources),
        gates(context),
        messages(context, network, gates),
        collectives(context, network, gates),
        writes(context, resources),
        runs(context, resources) {}

  Resources resources;
  Network network;
  Gates gates;
  Messages messages;
  Collectives collectives;
  Writes writes;
  Runs runs;
};

/// Puts each rank's threads on its ready tasks. A thread with tasks of its own, such as the master, has a seat.
class Ranks {
 public:
  Ranks(Context& context, Services& services, Agenda& agenda);

  /// Has the rank act, and its activity booked, in this instant.
  void wake(int twin) {
    if (!std::exchange(states_[twin].is_awake, true)) awake_.push_back(twin);
  }
  void on_send_posted(int posting);

  /// Takes in what has completed, and lets every rank that was woken go as far as it can.
  void act();
  /// Ends the instant for those ranks and for `others`.
  void book(const std::vector<int>& others);
  void close_books();

  double end_time() const { return end_time_; }
  int last_event() const { return last_event_; }
  /// The calls that ranks are blocked in.
  std::vector<Call> blocked() const;

 private:
  struct Seat {
    int task = none;
    int run = none;
    int parts_left = 0;
    double since = 0;
  };
  struct State {
    int workers_run = none;
    int side_run = none;  ///< A team task that the master began while the workers had another.
    int requests = 0;
    int cause = none;
    bool is_awake = false;
  };
  struct Posting {
    Call call;
    int destination;
  };

  Seat& seat(int twin, int index) { return seats_[static_cast<std::size_t>(twin) * context_.plan.seats + index]; }
  Call call_of(int twin, int task) const { return {twin, task, agenda_.step_of()[twin], states_[twin].cause}; }
  void take_completed();
  void on_complete(const Call& call);
  void advance(int twin);
  bool start_own_tasks(int twin);
  void start(const Call& call);
  void start_operation(const Call& call);
  void post(const Call& call, int destination);
  void vacate(int twin, const Task& task);
  void share_threads(int twin);
  int open_run(int twin, int task);
  void book(int twin);

  Context& context_;
  Services& services_;
  Agenda& agenda_;
  Ledger ledger_;
  std::vector<State> states_;
  std::vector<Seat> seats_;
  Pool<Posting> postings_;
  std::vector<int> awake_;
  double end_time_ = 0;
  int last_event_ = none;
};

}  // namespace overlapsim
