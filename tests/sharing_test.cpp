#include "kernel/sharing.hpp"

#include <simgrid/kernel/resource/Model.hpp>

#include "kernel/engine.hpp"
#include "lmm_api.hpp"
#include "support.hpp"

namespace overlapsim::testing {
namespace {

namespace lmm = simgrid::kernel::lmm;

struct TestFlow {
  std::vector<Use> uses;
  double bound = 0;
  int convoy = none;
};

/// An Action is the only public way to read a variable's value.
class RateProbe final : public simgrid::kernel::resource::Action {
 public:
  explicit RateProbe(simgrid::kernel::resource::Model& model) : Action(&model, 0, false) {}
  void update_remains_lazy(double /*now*/) override {}

  double rate_of(lmm::Variable* variable) {
    set_variable(variable);
    const double rate = get_rate();
    set_variable(nullptr);
    return rate;
  }
};

/// SimGrid's max-min solver, on the whole problem.
std::vector<double> stock_rates(const std::vector<TestFlow>& flows, const std::vector<double>& capacities) {
  lmm::System* system = lmm::System::build("maxmin", false);
  simgrid::kernel::resource::Model owner{"test"};
  owner.set_maxmin_system(system);
  RateProbe probe{owner};
  std::vector<lmm::Constraint*> constraints(capacities.size());
  std::ranges::transform(capacities, constraints.begin(),
                         [&](double capacity) { return system->constraint_new(nullptr, capacity); });
  std::vector<lmm::Variable*> variables;
  for (const TestFlow& flow : flows) {
    variables.push_back(system->variable_new(&probe, 1, flow.bound, flow.uses.size()));
    for (const Use& use : flow.uses) system->expand(constraints[use.resource], variables.back(), use.weight, false);
  }
  system->solve();
  std::vector<double> rates;
  for (lmm::Variable* variable : variables) {
    rates.push_back(probe.rate_of(variable));
    system->variable_free(variable);
  }
  return rates;
}

double rate_of(const Sharing& sharing, int convoy) {
  const int bottleneck = sharing.bottleneck_of(convoy);
  return bottleneck == none ? sharing.bound_of(convoy) : sharing.rate_at(bottleneck);
}

TestFlow random_flow(Dice& dice, int resources) {
  TestFlow flow{{}, dice.pick({1e9, 2e8, 1e12})};
  for (int resource = dice.between(0, resources - 1); resource < resources && flow.uses.size() < 5;
       resource += dice.between(1, 20)) {
    flow.uses.push_back({resource, dice.pick({1.0, 1.0, 0.5, 16.0})});
  }
  return flow;
}

/// The worst relative difference from SimGrid's solution, over many random changes.
double worst_difference(unsigned seed) {
  const Engine engine;
  Dice dice(seed);
  Sharing sharing;
  const int resources = dice.between(5, 120);
  std::vector<double> peaks(resources);
  for (double& peak : peaks) sharing.add_resource(peak = dice.pick({1e9, 1e9, 3e9, 7.7e9}));
  std::vector<double> capacities = peaks;
  std::vector<TestFlow> flows;
  const auto any_flow = [&] { return flows.begin() + dice.between(0, static_cast<int>(flows.size()) - 1); };
  double worst = 0;
  for (int turn = 0; turn < 300; ++turn) {
    for (int change = dice.between(1, 6); change > 0; --change) {
      const bool adds = std::ssize(flows) < dice.between(1, 2 * resources);
      if (adds) {
        TestFlow fresh = !flows.empty() && dice.one_in(4) ? *any_flow() : random_flow(dice, resources);
        fresh.convoy = sharing.add_flow(fresh.uses, fresh.bound);
        flows.push_back(fresh);
      }
      const auto flow = adds ? flows.end() - 1 : any_flow();
      const int resource = dice.one_in(2) ? flow->uses.front().resource : dice.between(0, resources - 1);
      const double share = dice.pick({0.3, 0.81, 0.9, 1.0});
      if (seed % 2 == 0) {
        sharing.derate(resource, share);
        capacities[resource] = share * peaks[resource];
      }
      if (adds) continue;
      sharing.remove_flow(flow->convoy);
      flows.erase(flow);
    }
    sharing.rebalance();
    const std::vector<double> expected = stock_rates(flows, capacities);
    for (std::size_t index = 0; index < flows.size(); ++index)
      worst = std::max(worst, std::abs(rate_of(sharing, flows[index].convoy) / expected[index] - 1));
  }
  return worst;
}

TEST(Sharing, LocalReviewsAgreeWithSimGridOnTheWhole) {
  for (unsigned seed = 1; seed <= 20; ++seed)
    EXPECT_LT(in_own_process([&] { return Json(worst_difference(seed)); }).get<double>(), 1e-6) << seed;
}

TEST(Sharing, AThousandFlowsOnOneRouteCostNoMoreThanOneEach) {
  Sharing sharing;
  const std::vector<Use> route{{sharing.add_resource(10), 1}, {sharing.add_resource(4), 1}};
  for (int flows = 1; flows <= 1000; ++flows) {
    const int convoy = sharing.add_flow(route, 100);
    sharing.rebalance();
    ASSERT_THAT(rate_of(sharing, convoy), close_to(4.0 / flows));
  }
  EXPECT_LE(sharing.effort(), 2 * sharing.input());
}

}  // namespace
}  // namespace overlapsim::testing
