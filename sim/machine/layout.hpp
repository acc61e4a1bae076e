#pragma once

#include "machine/job.hpp"
#include "machine/platform.hpp"

namespace overlapsim {

/// What placement needs to know of a schedule.
struct RankGrid {
  Shape split;               ///< From the fastest axis.
  int close_axes = 0;        ///< The first so many axes talk most.
  bool stays_linear = true;  ///< Whether the default mapping must be `linear`.
};

struct Layout {
  Shape block;
  Mapping mapping;
};

/// Fills in the block and the mapping that the job leaves open, as a careful user would. On K, a split of 64x8x8x4
/// whose first axis talks most becomes boxes of 4x4x4, lying 8x8x4 in a block of 32x32x16.
Layout choose_layout(const NetworkSpec& network, const Job& job, const RankGrid& ranks);

}  // namespace overlapsim
