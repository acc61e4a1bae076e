#pragma once

#include <string>

#include "graph/actions.hpp"
#include "machine/measured.hpp"

namespace overlapsim {

/// What a platform's measured tables say of one call.
struct Correction {
  double slowdown = 1;   ///< All of the call's times are multiplied by it.
  double doubt = 0;      ///< The logarithm of the factor that its true time should be within, 8 times in 10.
  std::string wanted{};  ///< The measurement that would take most of that away.
};

/// A call among `ranks` on `nodes`.
struct CallSize {
  CollectiveOp op = CollectiveOp::alltoall;
  double bytes = 0;
  int ranks = 1;
  int nodes = 1;
  std::string algorithm{};  ///< The library's choice. Empty if the task names its own.
};

/// The doubt of a time that rests on no measurement.
inline constexpr double unmeasured_doubt = 0.7;

/// The ratio of measured to modelled time, taken between the nearest sizes and jobs, so that a measured case is
/// reproduced and the model supplies the rest. Suppose ratios of 1.2 on 4 nodes and 1.326 on 8. Their logarithm rises
/// by 0.1 a doubling, of which 0.5 / (1 + (0.1 / 0.25)^2) is kept: 32 nodes get 1.326 exp(2 x 0.043) = 1.445.
Correction correction_for(const CallSize& call, const MeasuredSpec& measured);

}  // namespace overlapsim
