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
class Sharing {
 public:
  int add_resource(double capacity);

  /// Leaves a resource `share` of its capacity. The share may fall only as a flow is added to that resource.
  void derate(int resource, double share);

  /// Each resource appears once in `uses`. The flow has no rate until `rebalance`.
  int add_flow(std::span<const Use> uses, double bound);
  void remove_flow(int flow);

  /// Returns the flows whose rates may have changed, perhaps more than once each.
  std::span<const int> rebalance();

  double rate(int flow) const { return flows_[flow].rate; }

 private:
  struct User {
    int flow;
    double weight;
  };

  struct Resource {
    double peak = 0;
    double capacity = 0;
    double load = 0;
    double top_rate = 0;  ///< Of its users. Kept true only while the resource is full.
    std::uint64_t visit = 0;
    boost::container::small_vector<User, 1> users{};

    bool is_full() const;
  };

  struct Flow {
    double bound = 0;
    double rate = 0;
    int place = -1;  ///< In the region being solved.
    bool is_unsettled = false;
    boost::container::small_vector<Use, 1> uses;
  };

  bool start_at_bound(Flow& flow);
  bool is_settled(const Flow& flow) const;
  void recount(Resource& resource) const;
  void settle_around(int flow);
  void enlist(int flow);
  void enlist_rivals(const Resource& resource);
  void enlist_faster_rivals(const Flow& flow);
  void open_new_resources();
  void solve_region();
  void add_constraints();
  void enlist_unsettled();

  std::vector<Resource> resources_;
  Pool<Flow> flows_;
  MaxMinSolver solver_;

  std::vector<int> added_;
  std::vector<int> relieved_;
  std::vector<int> unsettled_;
  std::vector<int> changed_;

  // The region being solved, and buffers for it.
  std::uint64_t visit_ = 0;
  std::vector<int> region_;
  std::size_t opened_ = 0;
  std::vector<int> touched_;
  std::vector<int> watched_;
  std::vector<std::pair<int, double>> contested_;
  std::vector<double> bounds_;
  std::vector<double> rates_;
  std::vector<MaxMinSolver::Term> terms_;
};

}  // namespace overlapsim
