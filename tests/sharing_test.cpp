#include "kernel/sharing.hpp"

#include <map>

#include "kernel/engine.hpp"
#include "support.hpp"

namespace overlapsim::testing {
namespace {

struct TestFlow {
  std::vector<Use> uses;
  double bound;
};

FairShares whole_problem(const std::map<int, TestFlow>& flows, const std::vector<double>& capacities) {
  FairShares problem;
  std::vector<std::vector<FairShares::Term>> users(capacities.size());
  for (const auto& entry : flows) {
    for (const Use& use : entry.second.uses)
      users[use.resource].push_back({static_cast<int>(problem.bounds.size()), use.weight});
    problem.bounds.push_back(entry.second.bound);
  }
  for (std::size_t resource = 0; resource < users.size(); ++resource) {
    if (users[resource].empty()) continue;
    problem.terms.insert(problem.terms.end(), users[resource].begin(), users[resource].end());
    problem.ends.push_back(static_cast<int>(problem.terms.size()));
    problem.capacities.push_back(capacities[resource]);
  }
  return problem;
}

/// The worst relative difference from SimGrid's solution of the whole problem, over many random changes.
Json worst_differences(unsigned seed) {
  const Engine engine;
  Dice dice(seed);
  Sharing sharing;
  MaxMinSolver solver;
  std::vector<double> peaks(dice.between(5, 120));
  for (double& peak : peaks) sharing.add_resource(peak = dice.pick({1e9, 1e9, 3e9, 7.7e9}));
  std::vector<double> capacities = peaks;
  std::map<int, TestFlow> flows;
  double worst_local = 0;
  double worst_heap = 0;
  for (int turn = 0; turn < 300; ++turn) {
    for (int change = dice.between(1, 6); change > 0; --change) {
      const bool adds = std::ssize(flows) < dice.between(1, 2 * static_cast<int>(peaks.size()));
      auto flow = std::next(flows.begin(), adds ? 0 : dice.between(0, static_cast<int>(flows.size()) - 1));
      if (adds) {
        TestFlow fresh{{}, dice.pick({1e9, 2e8, 1e12})};
        for (int resource = dice.between(0, static_cast<int>(peaks.size()) - 1);
             resource < std::ssize(peaks) && fresh.uses.size() < 5; resource += dice.between(1, 20)) {
          fresh.uses.push_back({resource, dice.pick({1.0, 1.0, 0.5, 16.0})});
        }
        flow = flows.emplace(sharing.add_flow(fresh.uses, fresh.bound), fresh).first;
      }
      const int resource =
          dice.one_in(2) ? flow->second.uses.front().resource : dice.between(0, static_cast<int>(peaks.size()) - 1);
      const double share = dice.pick({0.3, 0.81, 0.9, 1.0});
      if (seed % 2 == 0) {
        sharing.derate(resource, share);
        capacities[resource] = share * peaks[resource];
      }
      if (adds) continue;
      sharing.remove_flow(flow->first);
      flows.erase(flow);
    }
    sharing.rebalance(dice.one_in(3));
    std::vector<double> expected(flows.size());
    std::vector<double> filled(flows.size());
    solver.solve_with_simgrid(whole_problem(flows, capacities), expected);
    fill_progressively(whole_problem(flows, capacities), filled);
    std::size_t place = 0;
    for (const auto& entry : flows) {
      worst_local = std::max(worst_local, std::abs(sharing.rate(entry.first) / expected[place] - 1));
      worst_heap = std::max(worst_heap, std::abs(filled[place] / expected[place] - 1));
      ++place;
    }
  }
  return {worst_local, worst_heap};
}

TEST(Sharing, LocalUpdatesAndTheHeapAgreeWithSimGridOnTheWhole) {
  for (unsigned seed = 1; seed <= 20; ++seed) {
    const Json worst = in_own_process([&] { return worst_differences(seed); });
    EXPECT_LT(worst[0].get<double>(), 1e-6) << seed;
    EXPECT_LT(worst[1].get<double>(), 1e-6) << seed;
  }
}

}  // namespace
}  // namespace overlapsim::testing
