#include "kernel/solver.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include <simgrid/kernel/resource/Model.hpp>

#include "kernel/lmm_api.hpp"

namespace overlapsim {

namespace lmm = simgrid::kernel::lmm;
namespace resource = simgrid::kernel::resource;

/// An Action is the only public way to read a variable's value.
class RateProbe final : public resource::Action {
 public:
  explicit RateProbe(resource::Model& model) : Action(&model, 0, false) {}
  void update_remains_lazy(double /*now*/) override {}

  double rate_of(lmm::Variable* variable) {
    set_variable(variable);
    const double rate = get_rate();
    set_variable(nullptr);
    return rate;
  }
};

constexpr std::size_t most_terms = 128;

struct MaxMinSolver::State {
  // Selective update stays off: the caller has already found what changed, and it recurses without bound.
  lmm::System* system = lmm::System::build("maxmin", false);
  resource::Model owner{"overlapsim solver"};
  RateProbe probe{owner};
  std::vector<lmm::Constraint*> constraints;
  std::vector<std::size_t> degrees;
  std::vector<lmm::Variable*> variables;
};

MaxMinSolver::MaxMinSolver() : state_(std::make_unique<State>()) { state_->owner.set_maxmin_system(state_->system); }

MaxMinSolver::~MaxMinSolver() = default;

void MaxMinSolver::solve(const FairShares& problem, std::span<double> rates) {
  problem.terms.size() > most_terms ? fill_progressively(problem, rates) : solve_with_simgrid(problem, rates);
}

void MaxMinSolver::solve_with_simgrid(const FairShares& problem, std::span<double> rates) {
  State& state = *state_;
  // SimGrid gives no rate to a variable that meets no constraint.
  std::copy(problem.bounds.begin(), problem.bounds.end(), rates.begin());
  if (problem.terms.empty()) return;

  state.degrees.assign(rates.size(), 0);
  for (const FairShares::Term& term : problem.terms) ++state.degrees[term.variable];
  state.variables.assign(rates.size(), nullptr);
  for (std::size_t index = 0; index < problem.capacities.size(); ++index) {
    // SimGrid compares sums of weights with an absolute precision, and aborts on rounding dust above it.
    // A power of two brings each sum near 1 and changes no digit.
    double total = 0;
    for (const FairShares::Term& term : problem.terms_of(index)) total += term.weight;
    const double scale = std::ldexp(1.0, -std::ilogb(total));
    if (index == state.constraints.size()) state.constraints.push_back(state.system->constraint_new(nullptr, 1));
    state.system->update_constraint_bound(state.constraints[index], problem.capacities[index] * scale);
    for (const auto& [id, weight] : problem.terms_of(index)) {
      lmm::Variable*& variable = state.variables[id];
      if (variable == nullptr)
        variable = state.system->variable_new(&state.probe, 1, problem.bounds[id], state.degrees[id]);
      state.system->expand(state.constraints[index], variable, weight * scale, false);
    }
  }
  state.system->solve();
  for (std::size_t index = 0; index < state.variables.size(); ++index) {
    if (state.variables[index] == nullptr) continue;
    rates[index] = state.probe.rate_of(state.variables[index]);
    state.system->variable_free(state.variables[index]);
  }
}

}  // namespace overlapsim
