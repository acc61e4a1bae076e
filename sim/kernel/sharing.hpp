#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "base/pool.hpp"
#include "kernel/solver.hpp"
#include "kernel/use.hpp"

namespace overlapsim {

/// Keeps every flow at its max-min fair rate as flows come and go.
///
/// Rates are max-min fair exactly when each flow is settled: at its own bound, or the fastest on some full resource
/// (Bertsekas and Gallager, Data Networks, 6.5.2). So a change is solved in a small region, with the flows around it
/// held at their rates, and the region grows only while that leaves some flow unsettled.
///
/// Take a link A of 10 and a link B of 4. Flow f crosses A, g crosses both, and h crosses B. Then g and h fill B at 2
/// each, and f fills A at 8. Now h ends:
///   1. B is no longer full, and g is not the fastest on A, so g is unsettled. The region is {g}.
///   2. With f held at 8, A has room for 2, so g stays at 2 and unsettled. The flows that are faster than g on a full
///      resource of its own join the region, which becomes {g, f}.
///   3. Now g gets 4, all that B has, and f the other 6 of A. Each is the fastest on a full link, so both are settled.
/// No other flow was looked at, unless it had relied on a resource whose state this solve changed.
class Sharing {
 public:
  int add_resource(double capacity);

  /// Leaves a resource `share` of its capacity.
  void derate(int resource, double share);

  /// Each resource appears once in `uses`. The flow has no rate until `rebalance`.
  int add_flow(std::span<const Use> uses, double bound);
  void remove_flow(int flow);

  // Both return the flows whose rates may have changed, perhaps more than once each.
  /// Starts the new flows that have room to move at their bounds. The others go on waiting.
  std::span<const int> start_uncontended();
  /// `as_batch` suits many changes that are close together.
  std::span<const int> rebalance(bool as_batch);

  int flow_count() const { return flows_.in_use(); }
  bool is_balanced() const { return added_.empty() && unsettled_.empty() && relieved_.empty() && squeezed_.empty(); }

  /// What the flow would get if each of its resources were shared evenly. Its fair rate is no lower.
  double even_share(int flow) const;

  /// How many uses have been added, and how many have been solved for.
  double input() const { return input_; }
  double effort() const { return effort_; }

  double rate(int flow) const { return flows_[flow].rate; }

 private:
  struct User {
    int flow;
    int tie;  ///< Among the flow's.
    double weight;
  };

  /// Ties a flow to its place among a resource's users.
  struct Tie {
    int resource;
    int user;
    double weight;
  };

  struct Resource {
    double peak = 0;
    double capacity = 0;
    bool is_squeezed = false;
    double weight = 0;  ///< Of all its users.
    double load = 0;
    double top_rate = 0;  ///< Of its users. Kept true only while the resource is full.
    std::uint64_t visit = 0;
    std::uint64_t walk = 0;
    boost::container::small_vector<User, 1> users{};

    bool is_full() const;
  };

  struct Flow {
    double bound = 0;
    double rate = 0;
    int place = -1;  ///< In the region being solved.
    bool is_unsettled = false;
    boost::container::small_vector<Tie, 1> uses;
  };

  bool start_at_bound(Flow& flow);
  bool is_settled(const Flow& flow) const;
  void unsettle_squeezed();
  void recount(Resource& resource) const;
  void settle_around(std::span<const int> flows);
  void enlist(int flow);
  void enlist_component();
  void enlist_rivals(const Resource& resource);
  void enlist_faster_rivals(const Flow& flow);
  void open_new_resources();
  void solve_region();
  void add_constraints();
  void enlist_unsettled();

  std::vector<Resource> resources_;
  Pool<Flow> flows_;
  MaxMinSolver solver_;

  double input_ = 0;
  double effort_ = 0;
  std::vector<int> added_;
  std::vector<int> relieved_;
  std::vector<int> squeezed_;  ///< Resources that have lost capacity.
  std::vector<int> unsettled_;
  std::vector<int> changed_;

  // The region being solved, and buffers for it.
  std::uint64_t visit_ = 0;
  std::uint64_t walks_ = 0;
  std::vector<int> region_;
  std::size_t opened_ = 0;
  std::vector<int> touched_;
  std::vector<int> watched_;
  std::vector<std::pair<int, double>> contested_;
  FairShares problem_;
  std::vector<double> rates_;
};

}  // namespace overlapsim
