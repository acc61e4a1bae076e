#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "kernel/engine.hpp"
#include "kernel/event_queue.hpp"
#include "kernel/sharing.hpp"

namespace overlapsim {

/// Says what has ended. The kernel only hands it back.
struct Token {
  int subject = 0;
  std::uint32_t kind : 8 = 0;
  std::uint32_t version : 24 = 0;
};

/// Timers, and flows that share resources, on SimGrid's clock.
class Kernel final : private Timeline {
 public:
  class Listener {
   public:
    virtual ~Listener() = default;
    virtual void on_end(Token token) = 0;
    /// Follows the last `on_end` of an instant, so that nothing need depend on their order.
    virtual void on_instant_end() = 0;
  };

  double now() const { return now_; }
  int add_resource(double capacity) { return sharing_.add_resource(capacity); }
  void derate(int resource, double share) { sharing_.derate(resource, share); }
  void start_timer(double delay, Token token);

  /// Moves `amount` at a fair rate of at most `bound`, which may be infinite if there are uses.
  int start_flow(std::span<const Use> uses, double amount, double bound, Token token);

  /// Returns the amount that was left.
  double cancel_flow(int flow);

  /// From now on, a change to the flows may wait for others, by a small share of its flow's duration, and the new
  /// rates then count from the mean date of those changes.
  void start_batching() { is_batching_ = true; }
  bool has_batched() const { return has_batched_; }
  const Sharing& sharing() const { return sharing_; }

  /// Calls `on_instant_end` at time 0, and goes on until nothing is left.
  void run(Listener& listener);
  /// The same on a clock of its own, for a further run in a process that has used up SimGrid's.
  void run_aside(Listener& listener);

 private:
  struct Transit {
    double left = 0;  ///< At `since`.
    double since = 0;
    double began = 0;
    double rate = 0;
    double end = 0;
    double alarm = 0;  ///< When the queue will next bring it up: never after `end`. Negative once it is over.
    Token token;
  };

  /// Changes to the flows that wait to be solved together.
  struct Batch {
    double start = 0;
    double changes = 0;
    double delays = 0;         ///< Of the changes after the start, summed.
    double log_durations = 0;  ///< Of their flows, summed.
    double latest = std::numeric_limits<double>::infinity();

    void add(double now, double duration);
    double due() const;
  };

  double next_date() override;
  void advance_to(double now) override;
  void share_out();
  void solve_batch();
  void reschedule(int flow, double from);
  void set_alarm(int flow);
  void on_alarm(int flow, double date);

  Engine engine_;
  Sharing sharing_;
  EventQueue<Token> queue_;
  std::vector<EventQueue<Token>::Event> due_;
  std::vector<Transit> transits_;
  Listener* listener_ = nullptr;
  double now_ = 0;
  double horizon_ = 0;  ///< The last date that counts as now.
  double served_ = 0;

  bool is_batching_ = false;
  bool has_batched_ = false;
  std::vector<int> newcomers_;
  Batch batch_;
};

}  // namespace overlapsim
