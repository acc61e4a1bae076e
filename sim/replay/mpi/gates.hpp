#pragma once

#include <cstdint>
#include <vector>

#include "base/pool.hpp"
#include "replay/context.hpp"

namespace overlapsim {

/// On-call progress: a gate opens once each of its ranks has been inside MPI.
///
/// A rank's part is judged only after every rank has acted in the instant, so the order of the ranks cannot matter.
/// A call that ends in the instant when the gate goes up does not count.
class Gates {
 public:
  struct Opened {
    Token token;
    int cause;
  };

  explicit Gates(Context& context);

  /// Whether transfers need gates at all.
  bool apply() const { return !callers_.empty(); }

  /// Returns the mark that `need` takes for this post.
  std::uint32_t on_post(int twin) { return apply() ? callers_[twin].calls_at_last_post = callers_[twin].calls : 0; }
  void on_call(int twin, int cause);
  void set_inside(int twin, bool is_inside) {
    if (apply()) callers_[twin].is_inside = is_inside;
  }

  int put_up(Token token, int cause);
  void need(int gate, int twin, std::uint32_t post_mark);
  void need(int gate, int twin) { need(gate, twin, callers_[twin].calls_at_last_post); }

  /// Judges what was asked in this instant. Appends the ranks that now hold something up.
  void settle(std::vector<int>& stalling);
  bool is_stalling(int twin) const { return apply() && callers_[twin].first_hold != none; }

  /// The caller empties it.
  std::vector<Opened>& opened() { return opened_; }

 private:
  struct Caller {
    double last_call = -1;
    std::uint32_t calls = 0;
    std::uint32_t calls_at_last_post = 0;
    int first_hold = none;
    bool is_inside = false;
  };
  struct Gate {
    Token token;
    int cause;
    int missing;
  };
  struct Need {
    int gate;
    int twin;
    std::uint32_t post_mark;
  };
  struct Hold {
    int gate;
    int next;
  };

  void release(int gate);

  Context& context_;
  std::vector<Caller> callers_;
  Pool<Gate> gates_;
  Pool<Hold> holds_;
  std::vector<Need> needs_;
  std::vector<Opened> opened_;
};

}  // namespace overlapsim
