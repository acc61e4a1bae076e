#pragma once

#include <span>
#include <vector>

#include "inference/grid_law.hpp"

namespace overlapsim::recorded {

/// The ranks of all traces, numbered through. The traces are by rising size.
struct Population {
  struct Member {
    int trace;
    int rank;
  };

  Population(std::span<const Trace> traces, GridLaw law);

  int size() const { return static_cast<int>(members.size()); }
  int largest() const { return static_cast<int>(traces.size()) - 1; }
  bool scales() const { return traces.size() > 1; }
  const Grid& grid_of(int member) const { return law.grids[members[member].trace]; }
  const std::vector<int>& group(int member, int number) const { return traces[members[member].trace].groups[number]; }

  std::span<const Trace> traces;
  GridLaw law;
  std::vector<Member> members;
  std::vector<int> first_members;  ///< By trace.
};

/// One member's call in an operation.
struct Part {
  int member = 0;
  int peer = none;
  int group = 0;
  int tag = 0;
  double bytes = 0;
};

/// The calls of several ranks that stand at the same place of the program.
struct Operation {
  Call call;                 ///< Its kind and its flags.
  std::string site;          ///< The function that made it, if that is known.
  int back = 0;              ///< Of a wait: how many operations before it its request stands.
  std::vector<Part> parts;   ///< By rising member.
  std::vector<double> work;  ///< Before it, by member; empty for none. Members that have no part may have work.
  double polls = 0;          ///< Of the mean member, during that work.
  /// The operations that hold the other ends of its messages, each with whether it does so in the largest trace.
  std::map<int, bool> partners;
};

/// What messages must have in common to share an operation.
enum class Likeness {
  call,
  offset,          ///< The way that they go on the grid.
  parity_on_axis,  ///< That, and whether their ranks are even along it. Even ranks often send first, and odd ones last.
  parity_of_sum    ///< The same by the colours of a chessboard.
};

/// One sequence that holds each rank's calls in their order.
std::vector<Operation> merge_ranks(const Population& population, Likeness likeness);

}  // namespace overlapsim::recorded
