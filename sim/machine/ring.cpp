#include "machine/ring.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/grid.hpp"

namespace overlapsim {

void RingCensus::add(int place, double ranks) {
  if (places_.empty() || places_.back() != place) {
    places_.push_back(place);
    running_.push_back(running_.back());
  }
  running_.back() += ranks;
}

double RingCensus::up_to(int place, int extent) const {
  const int within = modulo(place, extent);
  const int turns = (place - within) / extent;
  return turns * running_.back() + running_[std::upper_bound(places_.begin(), places_.end(), within) - places_.begin()];
}

RingCensus RingCensus::mirrored(int extent) const {
  RingCensus mirror;
  for (std::size_t index = places_.size(); index-- > 0;) mirror.add(extent - 1 - places_[index], ranks(index));
  return mirror;
}

int Ring::distance(int from, int to) const {
  const int straight = std::abs(to - from);
  return wraps ? std::min(straight, extent - straight) : straight;
}

int Ring::farthest(int from, const RingCensus& to) const {
  const std::vector<int>& places = to.places();
  int most = std::max(distance(from, places.front()), distance(from, places.back()));
  const auto past_antipode = std::upper_bound(places.begin(), places.end(), (from + extent / 2) % extent);
  if (past_antipode != places.end()) most = std::max(most, distance(from, *past_antipode));
  if (past_antipode != places.begin()) most = std::max(most, distance(from, *(past_antipode - 1)));
  return most;
}

void Ring::load_upward(const RingCensus& from, const RingCensus& to,
                       const std::function<void(int, double)>& load) const {
  // On a ring of even extent the two reaches differ by the antipode, which so counts half.
  const int near = (extent - 1) / 2;
  const int far = extent / 2;
  double crossing = 0;  // On the link into place 0.
  std::vector<std::pair<int, double>> changes;
  for (std::size_t index = 0; index < from.places().size(); ++index) {
    const int place = from.places()[index];
    const auto reached_beyond = [&](int start) {
      const auto within = [&](int end) { return std::max(0.0, to.up_to(end, extent) - to.up_to(start, extent)); };
      return wraps ? (within(place + near) + within(place + far)) / 2 : within(extent - 1);
    };
    changes.emplace_back(place, from.ranks(index) * reached_beyond(place));
    crossing += from.ranks(index) * reached_beyond(extent - 1);
  }
  for (std::size_t index = 0; index < to.places().size(); ++index) {
    const int place = to.places()[index];
    const auto since = [&](int start) { return from.up_to(place - 1, extent) - from.up_to(start - 1, extent); };
    changes.emplace_back(place, -to.ranks(index) * (wraps ? (since(place - near) + since(place - far)) / 2 : since(0)));
  }
  std::sort(changes.begin(), changes.end());
  changes.emplace_back(extent, 0);
  int place = 0;
  for (const auto& [next, change] : changes) {
    for (; crossing > 0 && place < next; ++place) load(place, crossing);
    place = next;
    crossing += change;
  }
}

}  // namespace overlapsim
