#pragma once

#include <cstddef>
#include <string_view>

#include <simgrid/forward.h>

namespace simgrid::kernel::lmm {

/// The members of SimGrid's solver that we call. The library exports them but does not install their header.
/// Only pointers to it are used, so no layout is assumed.
class System {
 public:
  System() = delete;
  static System* build(std::string_view solver_name, bool selective_update);
  Constraint* constraint_new(resource::Resource* owner, double bound);
  void update_constraint_bound(Constraint* constraint, double bound);
  Variable* variable_new(resource::Action* owner, double penalty, double bound, std::size_t constraints);
  void variable_free(Variable* variable);
  void expand(Constraint* constraint, Variable* variable, double weight, bool force_creation);
  void solve();
};

}  // namespace simgrid::kernel::lmm
