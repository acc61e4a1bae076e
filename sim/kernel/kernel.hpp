#pragma once

#include <span>
#include <vector>

#include "kernel/engine.hpp"
#include "kernel/flows.hpp"

namespace overlapsim {

/// Timers, and flows that share resources, on SimGrid's clock.
class Kernel final : private Timeline {
 public:
  class Listener {
   public:
    virtual ~Listener() = default;
    /// A hint that `on_end` will soon follow, to fetch what that needs from memory meanwhile.
    virtual void expect(Token /*token*/) const {}
    virtual void on_end(Token token) = 0;
    /// Follows the last `on_end` of an instant, so that nothing need depend on their order.
    virtual void on_instant_end() = 0;
  };

  double now() const { return now_; }
  Sharing& sharing() { return sharing_; }
  const Sharing& sharing() const { return sharing_; }
  void start_timer(double delay, Token token) { queue_.push(std::max(queue_.last_served(), now_ + delay), token); }

  /// Moves `amount` at a fair rate of at most `bound`, which may be infinite if there are uses. Returns its convoy.
  int start_flow(std::span<const Use> uses, double amount, double bound, Token token) {
    return flows_.start(uses, amount, bound, token, now_);
  }

  /// Returns the amount that was left.
  double cancel_flow(int convoy, Token token) { return flows_.cancel(convoy, token, now_); }

  /// Calls `on_instant_end` at time 0, and goes on until nothing is left.
  void run(Listener& listener);
  /// The same on a clock of its own, for a further run in a process that has used up SimGrid's.
  void run_aside(Listener& listener);
  /// Ends the run after this instant.
  void stop() { is_stopped_ = true; }

 private:
  double next_date() override;
  void advance_to(double now) override;

  Engine engine_;
  Sharing sharing_;
  EventQueue<Token> queue_;
  Flows flows_{sharing_, queue_};
  std::vector<EventQueue<Token>::Event> due_;
  std::vector<Token> ended_;
  Listener* listener_ = nullptr;
  double now_ = 0;
  bool is_stopped_ = false;
};

}  // namespace overlapsim
