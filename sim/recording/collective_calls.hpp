#pragma once

#include <optional>
#include <string_view>

#include "recording/trace.hpp"

namespace overlapsim::recorded {

/// By MPI's name without its prefix, or "new" for a call that makes a communicator. Absent if there is none such. One
/// that runs as another is counted in `trace`.
std::optional<Call> collective_call(std::string_view name, Trace& trace);

}  // namespace overlapsim::recorded
