#pragma once

#include <span>
#include <vector>

namespace overlapsim::recorded {

/// An operation, as far as loops go.
struct Symbol {
  int number = 0;         ///< Equal for operations that one task can stand for.
  int back = 0;           ///< Of a wait: how far before it its request stands.
  bool is_closed = true;  ///< No request is open before it.
  double weight = 0;      ///< Its share of the run, by work and by count.
};

/// `turns` times the same `period` symbols, from `first` on.
struct Repeat {
  int first = 0;
  int period = 1;
  int turns = 1;
};

/// Covers all symbols, in order. A wait in a loop has its request in the same turn or the one before.
std::vector<Repeat> find_repeats(std::span<const Symbol> symbols);

/// Some symbols that come again and again, at most once in a step.
struct Piece {
  enum class Role { setup, loop, finish };

  Role role = Role::loop;
  int length = 0;
  std::vector<int> starts;
  std::vector<int> steps;  ///< One for each start.
};

struct TimeLoop {
  int steps = 1;
  std::vector<Piece> pieces;  ///< In their order within a step.
};

/// The division into steps that is shortest to write. With A as the most frequent run, "S A A r A B A r F" has the
/// set-up S and the finish F. B is much like A, and so takes its place in a step of its own, while r is not, and is
/// added to the step before it. That makes 5 steps, with A in all but the 4th, and r in the 2nd and the 5th.
TimeLoop find_time_loop(std::span<const Symbol> symbols);

}  // namespace overlapsim::recorded
