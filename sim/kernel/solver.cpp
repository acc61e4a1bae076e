#include "kernel/solver.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include <simgrid/kernel/resource/Model.hpp>

#include "kernel/lmm_api.hpp"

namespace overlapsim {
namespace {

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

}  // namespace

struct MaxMinSolver::State {
  struct Element {
    lmm::Constraint* constraint;
    Term term;
  };

  // Selective update stays off: the caller has already found what changed, and it recurses without bound.
  lmm::System* system = lmm::System::build("maxmin", false);
  resource::Model owner{"overlapsim solver"};
  RateProbe probe{owner};
  std::vector<lmm::Constraint*> constraints;
  std::size_t constraints_in_use = 0;
  std::vector<Element> elements;
  std::vector<double> bounds;
  std::vector<std::size_t> degrees;
  std::vector<lmm::Variable*> variables;
};

MaxMinSolver::MaxMinSolver() : state_(std::make_unique<State>()) { state_->owner.set_maxmin_system(state_->system); }

MaxMinSolver::~MaxMinSolver() = default;

void MaxMinSolver::reset(std::span<const double> bounds) {
  state_->bounds.assign(bounds.begin(), bounds.end());
  state_->degrees.assign(bounds.size(), 0);
  state_->elements.clear();
  state_->constraints_in_use = 0;
}

void MaxMinSolver::constrain(std::span<const Term> terms, double capacity) {
  State& state = *state_;
  // SimGrid compares sums of weights with an absolute precision, and aborts on rounding dust above it.
  // A power of two brings each sum near 1 and changes no digit.
  double total = 0;
  for (const Term& term : terms) total += term.weight;
  const double scale = std::ldexp(1.0, -std::ilogb(total));

  if (state.constraints_in_use == state.constraints.size()) {
    state.constraints.push_back(state.system->constraint_new(nullptr, 1));
  }
  lmm::Constraint* constraint = state.constraints[state.constraints_in_use++];
  state.system->update_constraint_bound(constraint, capacity * scale);
  for (const Term& term : terms) {
    state.elements.push_back({constraint, {term.variable, term.weight * scale}});
    ++state.degrees[term.variable];
  }
}

void MaxMinSolver::solve(std::span<double> rates) {
  State& state = *state_;
  // SimGrid gives no rate to a variable that meets no constraint.
  std::copy(state.bounds.begin(), state.bounds.end(), rates.begin());
  if (state.elements.empty()) return;

  state.variables.assign(state.bounds.size(), nullptr);
  for (const auto& [constraint, term] : state.elements) {
    lmm::Variable*& variable = state.variables[term.variable];
    if (variable == nullptr) {
      variable = state.system->variable_new(&state.probe, 1, state.bounds[term.variable], state.degrees[term.variable]);
    }
    state.system->expand(constraint, variable, term.weight, false);
  }
  state.system->solve();
  for (std::size_t index = 0; index < state.variables.size(); ++index) {
    if (state.variables[index] == nullptr) continue;
    rates[index] = state.probe.rate_of(state.variables[index]);
    state.system->variable_free(state.variables[index]);
  }
}

}  // namespace overlapsim
