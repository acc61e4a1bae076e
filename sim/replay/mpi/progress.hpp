#pragma once

#include <cstdint>
#include <vector>

#include "base/pool.hpp"
#include "replay/context.hpp"

namespace overlapsim {

/// Progress by calls: a transfer is held until each rank that it needs has been inside MPI.
///
/// A rank's part is judged only after every rank has acted in the instant, so the order of the ranks cannot matter.
/// A call that ends in the instant when the hold begins does not count.
class Progress {
 public:
  struct Released {
    Token token;
    int cause;
  };

  explicit Progress(Context& context);

  /// Whether any transfer waits for calls.
  bool needs_calls() const { return !callers_.empty(); }

  /// Whether that holds for a collective's rounds: a rank that is blocked in one is inside MPI anyway.
  bool needs_calls(const Call& call) const;
  bool is_inside(Representative who) const { return callers_[who].is_inside; }

  /// Returns the mark that `await_call` takes for this post.
  std::uint32_t on_post(Representative who) {
    return needs_calls() ? callers_[who].calls_at_last_post = callers_[who].calls : 0;
  }
  std::uint32_t last_mark(Representative who) const { return needs_calls() ? callers_[who].calls_at_last_post : 0; }
  void on_call(Representative who, int cause);
  void set_inside(Representative who, bool is_inside) {
    if (needs_calls()) callers_[who].is_inside = is_inside;
  }

  /// Returns the held transfer. Its token is released when every call that it awaits has come.
  int hold(Token token, int cause);
  void await_call(int transfer, Representative who, std::uint32_t post_mark);
  void await_call(int transfer, Representative who) { await_call(transfer, who, callers_[who].calls_at_last_post); }

  /// Judges what was asked in this instant. Appends the ranks that now hold something up.
  void settle(std::vector<Representative>& stalling);
  bool is_stalling(Representative who) const { return needs_calls() && callers_[who].first_debt != none; }

  /// The caller empties it.
  std::vector<Released>& released() { return released_; }

 private:
  struct Caller {
    double last_call = -1;
    std::uint32_t calls = 0;
    std::uint32_t calls_at_last_post = 0;
    int first_debt = none;
    bool is_inside = false;
  };
  struct Held {
    Token token;
    int cause;
    int missing_calls;
  };
  struct Awaited {
    int transfer;
    Representative who;
    std::uint32_t post_mark;
  };
  /// A call that a rank owes to a transfer. A rank's debts form a list.
  struct Debt {
    int transfer;
    int next;
  };

  void count_call(int transfer);

  Context& context_;
  ByRepresentative<Caller> callers_;
  Pool<Held> held_;
  Pool<Debt> debts_;
  std::vector<Awaited> unjudged_;
  std::vector<Released> released_;
};

}  // namespace overlapsim
