#pragma once

#include <functional>
#include <limits>
#include <queue>
#include <span>
#include <utility>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "base/grid.hpp"
#include "base/pool.hpp"
#include "kernel/use.hpp"

namespace overlapsim {

/// Keeps every flow at its max-min fair rate as flows come and go.
///
/// Flows with the same uses and bound have the same rate, and form a convoy. A convoy moves at its bound, or is held by
/// one resource, its bottleneck. All that a resource holds move at its level, and no user of it is faster. Rates are
/// then max-min fair exactly when each bottleneck is full and nothing is overloaded (Bertsekas and Gallager, Data
/// Networks, 6.5.2). A resource that fails this test is reviewed: it finds the level that fills it, given what its
/// users can get elsewhere (Charny, Clark and Jain, ICC 1995). The lowest levels go first, as others depend on them.
///
/// Take a link A of 10 and a link B of 4. Flow f crosses A, g crosses both, and h crosses B. Then B holds g and h at
/// 2, and A holds f at 8. Now h ends:
///   1. B is not full. Elsewhere g could get A's level of 8, so B keeps it, at a level of 4.
///   2. That overloads A. Its other user takes 4, so its level falls to 6.
/// No other resource was looked at.
class Sharing {
 public:
  int add_resource(double capacity);

  /// Leaves a resource `share` of its capacity.
  void derate(int resource, double share);

  /// Returns the flow's convoy. Each resource appears once in `uses`. Rates are fair again after `rebalance`.
  int add_flow(std::span<const Use> uses, double bound);
  void remove_flow(int convoy);

  /// What a `rebalance` may have changed.
  struct Changes {
    std::vector<int> convoys;      ///< Their bottlenecks.
    std::vector<int> bottlenecks;  ///< Their rates.
  };
  const Changes& rebalance();

  /// From now on, a resource is reviewed only once its level is off by this share. Until then the flows that it holds
  /// take all that the others leave, but their other resources count them at the old level.
  void allow_slack(double share) { slack_ = share; }
  bool has_used_slack() const { return has_used_slack_; }

  /// `none` for a convoy at its bound.
  int bottleneck_of(int convoy) const { return convoys_[convoy].bottleneck; }
  double bound_of(int convoy) const { return convoys_[convoy].bound; }
  /// Of each flow that a bottleneck holds.
  double rate_at(int bottleneck) const { return resources_[bottleneck].filling_level(); }

  /// How many uses have been added, and how many reviews have looked at.
  double input() const { return input_; }
  double effort() const { return effort_; }

 private:
  static constexpr double no_level = std::numeric_limits<double>::infinity();
  /// Relative. Above rounding, and far below anything reported.
  static constexpr double tolerance = 1e-11;

  struct User {
    int convoy;
    int tie;  ///< Among the convoy's.
    double weight;
  };

  /// Ties a convoy to its place among a resource's users.
  struct Tie {
    int resource;
    int user;
    double weight;
  };

  struct alignas(64) Resource {
    double level = no_level;  ///< As its last review left it, while it holds something.
    double capacity = 0;
    double other_load = 0;  ///< Of the flows that it does not hold.
    double held_weight = 0;
    double weight = 0;
    double turn = no_level;  ///< Its place in the queue for reviews.
    double peak = 0;
    int held_convoys = 0;
    bool is_noted = false;
    bool is_reported = false;
    boost::container::small_vector<User, 1> users{};

    double filling_level() const { return (capacity - other_load) / held_weight; }
    bool is_off_by(double share) const;
  };

  struct alignas(64) Convoy {
    double bound = 0;
    double rate = 0;  ///< Its bound, or its bottleneck's level.
    int flows = 0;
    int bottleneck = none;
    boost::container::small_vector<Tie, 1> ties;
  };

  /// What one user of the resource under review could get if that had no limit.
  struct Claim {
    double rate;
    double weight;
    int convoy;
    int bottleneck;
  };

  int find_convoy(std::span<const Use> uses, double bound) const;
  int open_convoy(std::span<const Use> uses, double bound);
  void close_convoy(int id);
  void count(Convoy& convoy, int flows);
  void note(int id);
  void queue_noted();
  void review(int id);
  Claim claim_of(const User& user, int resource);
  double fill(double capacity);
  void assign(int id, int bottleneck, double rate);

  std::vector<Resource> resources_;
  Pool<Convoy> convoys_;
  double slack_ = tolerance;
  bool has_used_slack_ = false;
  double input_ = 0;
  double effort_ = 0;

  std::vector<int> noted_;  ///< Resources that may need a review.
  std::priority_queue<std::pair<double, int>, std::vector<std::pair<double, int>>, std::greater<>> queue_;
  std::vector<Claim> claims_;
  Changes changes_;
};

}  // namespace overlapsim
