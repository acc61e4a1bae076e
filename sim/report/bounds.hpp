#pragma once

#include <string>

#include "machine/platform.hpp"

namespace overlapsim {

struct TransposeBounds {
  double lower = 0;
  double upper = 0;
};

/// The time of one 3D transform's all-to-alls by Table 1 of Aoki et al., with a link for each rank.
TransposeBounds aoki_bounds(const std::string& decomposition, double bytes, double ranks, const Platform& platform);

/// Maeyama et al., Eq. 7: the step when one of `threads` communicates behind all compute.
double perfect_overlap(double compute, double communication, int threads);

/// Their Eq. 9: `ends`, the compute before the first transpose and after the last, hides none of one of the `items`.
double perfect_pipeline(double compute, double communication, int threads, double ends, double items);

}  // namespace overlapsim
