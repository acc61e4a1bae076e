#pragma once

#include <functional>
#include <vector>

namespace overlapsim {

using Numbers = std::vector<double>;

/// The residuals at each of several points, which can be worked out side by side. Empty where there are none.
using ResidualsAt = std::function<std::vector<Numbers>(const std::vector<Numbers>&)>;

struct Solution {
  Numbers point;
  Numbers spread;  ///< Each unknown's standard error, if no residual is known to better than 1%.
};

/// Levenberg-Marquardt from the origin, for unknowns on a scale where 1 is a large step. `priors` holds each unknown's
/// standard deviation about the origin, or 0 where it has none. With priors, the last digits are not worth their runs.
Solution least_squares(const Numbers& priors, int residuals, const ResidualsAt& residuals_at);

}  // namespace overlapsim
