#pragma once

#include "recording/builder.hpp"

namespace overlapsim::recorded {

/// Compute is a rank's time outside MPI's regions, on its own clock. So the clocks need not agree.
void read_otf2(const std::filesystem::path& anchor, TraceBuilder& builder);

}  // namespace overlapsim::recorded
