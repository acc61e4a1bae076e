#pragma once

#include <vector>

#include "base/pool.hpp"
#include "replay/context.hpp"

namespace overlapsim {

/// Lets a rank complete no more than one receive in each `overhead`. With 1 us, three messages that arrive at 5 us are
/// complete at 5, 6 and 7 us.
class Receipts {
 public:
  explicit Receipts(Context& context);

  /// The receive has its message, since the event `cause`.
  void add(const Call& receive, int cause, double overhead);
  /// Gives the new ones their turns, by step and task, so that the order of their arrivals in one instant cannot
  /// matter.
  void act();
  void on_end(int id);

  int waiting_count() const { return waiting_.in_use(); }

 private:
  struct Receipt {
    Call receive;
    double overhead;
  };

  Context& context_;
  ByRepresentative<double> next_turn_;  ///< Empty where no message has an overhead.
  std::vector<Receipt> added_;
  Pool<Call> waiting_;
};

}  // namespace overlapsim
