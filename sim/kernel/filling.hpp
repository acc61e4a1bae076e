#pragma once

#include <span>
#include <vector>

namespace overlapsim {

/// A max-min problem: a bound for each variable, and constraints on weighted sums of them.
struct FairShares {
  struct Term {
    int variable;
    double weight;
  };

  std::vector<double> bounds;
  std::vector<double> capacities;
  std::vector<Term> terms;
  std::vector<int> ends;  ///< Of each constraint's terms.

  std::span<const Term> terms_of(std::size_t constraint) const {
    return {terms.data() + (constraint == 0 ? 0 : ends[constraint - 1]), terms.data() + ends[constraint]};
  }
};

/// Progressive filling with a heap: all rates rise together, and each stops at its bound or when a constraint of it
/// is full (Bertsekas and Gallager, Data Networks, 6.5.2).
void fill_progressively(const FairShares& problem, std::span<double> rates);

}  // namespace overlapsim
