#include "kernel/filling.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

namespace overlapsim {
namespace {

class Filling {
 public:
  Filling(const FairShares& problem, std::span<double> rates)
      : problem_(problem), rates_(rates), starts_(problem.bounds.size() + 2), memberships_(problem.terms.size()) {
    std::fill(rates.begin(), rates.end(), rising);
    for (const FairShares::Term& term : problem.terms) ++starts_[term.variable + 2];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (int constraint = 0; constraint < std::ssize(problem.capacities); ++constraint) {
      Room& room = rooms_.emplace_back(Room{problem.capacities[constraint]});
      for (const FairShares::Term& term : problem.terms_of(constraint)) {
        memberships_[starts_[term.variable + 1]++] = {constraint, term.weight};
        room.weight += term.weight;
        ++room.rising;
      }
      levels_.emplace_back(room.left / room.weight, constraint);
    }
    for (int variable = 0; variable < std::ssize(rates); ++variable)
      levels_.emplace_back(problem.bounds[variable], ~variable);
    std::make_heap(levels_.begin(), levels_.end(), std::greater<>());
  }

  void run() {
    while (stopped_ < rates_.size()) {
      std::pop_heap(levels_.begin(), levels_.end(), std::greater<>());
      const auto [level, owner] = levels_.back();
      levels_.pop_back();
      if (owner < 0) {
        stop(~owner, level);
      } else if (rooms_[owner].rising > 0) {
        reach(owner, level);
      }
    }
  }

 private:
  static constexpr double rising = -1;

  struct Room {
    double left;
    double weight = 0;  ///< Of the variables that still rise.
    int rising = 0;
  };

  /// A constraint's level only grows as others stop its variables, so it is brought up to date only when it is due.
  void reach(int constraint, double level) {
    const Room& room = rooms_[constraint];
    const double now = room.left / room.weight;
    if (now > level * (1 + 1e-13)) {
      levels_.emplace_back(now, constraint);
      std::push_heap(levels_.begin(), levels_.end(), std::greater<>());
      return;
    }
    for (const FairShares::Term& term : problem_.terms_of(constraint)) stop(term.variable, level);
  }

  void stop(int variable, double level) {
    if (rates_[variable] != rising) return;
    rates_[variable] = level;
    ++stopped_;
    for (int index = starts_[variable]; index < starts_[variable + 1]; ++index) {
      const auto [constraint, weight] = memberships_[index];
      Room& room = rooms_[constraint];
      room.left -= weight * level;
      room.weight -= weight;
      --room.rising;
    }
  }

  const FairShares& problem_;
  std::span<double> rates_;
  std::vector<int> starts_;
  std::vector<std::pair<int, double>> memberships_;
  std::vector<Room> rooms_;
  std::vector<std::pair<double, int>> levels_;  ///< Of a constraint, or with the complement of a variable, its bound.
  std::size_t stopped_ = 0;
};

}  // namespace

void fill_progressively(const FairShares& problem, std::span<double> rates) { Filling(problem, rates).run(); }

}  // namespace overlapsim
