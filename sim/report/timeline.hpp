#pragma once

#include <string>

#include "graph/facts.hpp"
#include "input/json.hpp"
#include "replay/accounting/outcome.hpp"
#include "replay/setup.hpp"

namespace overlapsim {

/// A result's `timeline`: what the threads of the traced ranks did, and what those ranks sent.
Json make_timeline(const Setup& setup, const Facts& facts, const Outcome& outcome);

/// A lane for each thread, `width` characters wide. Neighbouring threads that do the same share one.
std::string timeline_text(const Json& timeline, int width);

}  // namespace overlapsim
