#include "replay/hardware/footprint.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace overlapsim {
namespace {

int key_of(const Use& use) { return use.resource; }
std::pair<int, int> key_of(const Heading& heading) { return {heading.resource, heading.neighbour}; }

/// Sums the weights of equal keys, and drops those that cancel.
template <class List>
void sum_by_key(List& list) {
  constexpr double rounding = 1e-9;
  std::stable_sort(list.begin(), list.end(),
                   [](const auto& one, const auto& other) { return key_of(one) < key_of(other); });
  auto kept = list.begin();
  for (auto next = list.begin(); next != list.end();) {
    auto sum = *next;
    double largest = std::abs(sum.weight);
    for (++next; next != list.end() && key_of(*next) == key_of(sum); ++next) {
      sum.weight += next->weight;
      largest = std::max(largest, std::abs(next->weight));
    }
    if (sum.weight > rounding * largest) *kept++ = sum;
  }
  list.erase(kept, list.end());
}

template <class List>
void subtract(List& list, const List& part) {
  for (auto item : part) {
    item.weight = -item.weight;
    list.push_back(item);
  }
  sum_by_key(list);
}

}  // namespace

void Footprint::merge() {
  sum_by_key(turns);
  sum_by_key(headings);
  turns.shrink_to_fit();
  headings.shrink_to_fit();
}

void Footprint::take_off(const Footprint& part) {
  subtract(uses, part.uses);
  subtract(turns, part.turns);
  subtract(headings, part.headings);
}

}  // namespace overlapsim
