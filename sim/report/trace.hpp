#pragma once

#include "input/json.hpp"

namespace overlapsim {

/// A result's `timeline` in Chrome's trace event format, which Perfetto opens: a process for each rank, and messages
/// as flows.
Json chrome_trace(const Json& timeline);

}  // namespace overlapsim
