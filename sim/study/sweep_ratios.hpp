#pragma once

#include <string>
#include <vector>

#include "input/json.hpp"

namespace overlapsim {

/// Times that differ by no more than this share are a tie.
inline constexpr double tie_share = 0.005;

/// Completes {"varied", "axes", "rows"}: the paths that were varied, the axis of each, and a row for each point.
///
/// The "scaling_axis" is the first that changes the nodes, and the "compared_axis" is the last other one. Along the
/// first, rows gain "scaling", "speedup" and "efficiency". Along the second, they gain a "verdict" and their ratio to
/// its first value: "gain", or "speedup" if no axis scales. The sweep also gains its "labels".
Json with_ratios(Json sweep);

/// Gives the rows whose `key` is least the "verdict" "fastest" or "tie". Returns the winner, or null after a tie.
Json* judge(const std::vector<Json*>& rivals, const char* key);

}  // namespace overlapsim
