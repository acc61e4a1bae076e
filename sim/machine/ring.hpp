#pragma once

#include <functional>
#include <vector>

namespace overlapsim {

/// Ranks at places along one line of routers.
class RingCensus {
 public:
  /// Places come in rising order.
  void add(int place, double ranks);
  const std::vector<int>& places() const { return places_; }
  double ranks(std::size_t index) const { return running_[index + 1] - running_[index]; }

  /// The ranks at places up to `place`, counted on round a ring of `extent`, and so negative below 0.
  double up_to(int place, int extent) const;
  RingCensus mirrored(int extent) const;

 private:
  std::vector<int> places_;
  std::vector<double> running_{0};
};

/// One axis of a torus or mesh.
struct Ring {
  int extent = 1;
  bool wraps = false;

  int distance(int from, int to) const;
  int farthest(int from, const RingCensus& to) const;

  /// Calls load(place, messages) for each link from `place` upward that all messages from `from` to `to` cross.
  /// It costs the places and the links, not the pairs.
  void load_upward(const RingCensus& from, const RingCensus& to, const std::function<void(int, double)>& load) const;
};

}  // namespace overlapsim
