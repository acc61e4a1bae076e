#pragma once

#include <deque>
#include <map>
#include <tuple>
#include <vector>

#include "collectives/communicators.hpp"
#include "graph/graph.hpp"

namespace overlapsim {

/// The plans of all of a graph's collectives. Tasks that are the same call are lowered once.
class Lowering {
 public:
  /// One collective, with its plan for each census of its groups.
  struct Kind {
    Collective collective;
    int channel = 0;  ///< Collectives on the same groups share one, as they would a communicator.
    Communicators* communicators = nullptr;
    Communicators::Detail detail = Communicators::Detail::size;
    std::vector<CollectivePlan> plans{};
    // Where its groups' messages go. That is only worked out where the platform has other rules within a node.
    bool is_ever_within_node = false;
    bool is_ever_between_nodes = true;

    /// Whether `holds(is_within_node)` for all the ways that its messages take.
    template <class Test>
    bool on_all_ways(Test holds) const {
      return (!is_ever_within_node || holds(true)) && (!is_ever_between_nodes || holds(false));
    }

    /// Of the mean member in one call, at most.
    double sends() const;
    const CollectivePlan& plan_of(int rank) const {
      return plans[plans.size() == 1 ? 0 : communicators->census_of(rank, detail)];
    }
    std::optional<Team> team_of(int rank, const Stage& stage) const {
      return communicators->team_of(rank, stage.level, collective.root);
    }
  };

  Lowering(const Graph& graph, const Platform& platform, const Placement& placement)
      : graph_(graph), platform_(platform), placement_(placement) {}

  /// Of a task that is a collective. Refuses a root that some group lacks.
  const Kind& lower(const Task& task);
  /// Refuses members of one group that list different collectives.
  void check_matches();
  /// All that `lower` has given.
  const std::deque<Kind>& kinds() const { return kinds_; }

 private:
  using Signature = std::tuple<int, CollectiveOp, Algorithm, double, int, double, std::optional<double>, bool, bool>;

  void add_plans(Kind& kind, const Task& task) const;
  void add_listed_plan(Kind& kind, bool is_blocking) const;
  int channel_of(Grouping grouping);
  void check_match(const std::vector<const Task*>& one, int rank, const std::vector<const Task*>& other,
                   int other_rank);
  Communicators::Detail detail_for(const Collective& collective, bool is_blocking) const;

  const Graph& graph_;
  const Platform& platform_;
  const Placement& placement_;
  std::map<Grouping, int> channels_;
  std::deque<Communicators> communicators_;
  std::map<Signature, const Kind*> by_signature_;
  std::deque<Kind> kinds_;
};

}  // namespace overlapsim
