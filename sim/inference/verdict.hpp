#pragma once

#include <set>
#include <string>

#include "inference/amounts.hpp"
#include "input/json.hpp"
#include "scenario/runner.hpp"

// Whether several traces may be scaled. Each function refuses, or else adds what a user should know to `notes`.
namespace overlapsim::recorded {

using Notes = std::vector<std::string>;

/// Returns the items that no law explains, which are few enough to leave out.
std::set<int> judge_partners(const Outline& outline, const std::vector<Role>& roles, const Population& population,
                             const Amounts& amounts, Notes& notes);

void judge_laws(const Account& account, int ranks);

void judge_grid(const GridLaw& law, Notes& notes);

/// Laws that fit each message may still not fit together, so the graph is run where no message is eager. This is for a
/// single trace too.
void try_out(const Json& schedule, const std::vector<Grid>& grids, const Runner& runner);

}  // namespace overlapsim::recorded
