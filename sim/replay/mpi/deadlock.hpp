#pragma once

#include <vector>

#include "replay/context.hpp"

namespace overlapsim {

/// Names the calls that ranks are stuck in, and the sends and receives that have no partner.
[[noreturn]] void refuse_deadlock(const Context& context, const std::vector<Call>& blocked,
                                  const std::vector<Call>& unmatched);

[[noreturn]] void refuse_unreceived(const Context& context, const std::vector<Call>& sends);

}  // namespace overlapsim
