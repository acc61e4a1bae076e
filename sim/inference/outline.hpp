#pragma once

#include <set>

#include "inference/merge.hpp"
#include "inference/time_loop.hpp"

namespace overlapsim::recorded {

/// What becomes one task, with the compute before it. Its bytes and work are the means of all the times that it runs.
struct Item : Operation {
  /// A request that a wait is for.
  struct Awaited {
    int item = 0;
    std::string turn;  ///< Empty, "[i-1]" or a number in brackets.

    auto operator<=>(const Awaited&) const = default;  // NOLINT(modernize-use-nullptr)
  };

  int piece = 0;
  int inner_loop = none;  ///< In Outline::turns.
  double runs = 0;
  std::set<Awaited> awaited{};
};

/// A program with its loops rolled up. An item's partners are items too.
struct Outline {
  TimeLoop loop;
  std::vector<int> turns;  ///< Of each inner loop.
  std::vector<Item> items;
};

Outline outline_of(const std::vector<Operation>& operations, const Population& population);

/// Whether it comes after the time loop, and some traces lack it: the others may have run more steps.
bool is_surplus(const Item& item, const Outline& outline, const Population& population);

/// Over all members, in one run of the item.
double summed_work(const Operation& operation);

}  // namespace overlapsim::recorded
