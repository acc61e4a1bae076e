#pragma once

#include "graph/facts.hpp"
#include "input/json.hpp"
#include "replay/accounting/outcome.hpp"
#include "replay/setup.hpp"

namespace overlapsim {

/// The version of the result's layout. It rises only if a field changes its meaning or goes.
inline constexpr int result_format = 1;

/// The object that `run --json` prints. Every other view of a run is made from it.
Json make_result(const Setup& setup, const Facts& facts, const Outcome& outcome);

}  // namespace overlapsim
