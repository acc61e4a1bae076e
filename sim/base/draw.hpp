#pragma once

#include <cstdint>
#include <initializer_list>

namespace overlapsim {

/// A number in [0, 1) that depends on `keys` alone, so no order of events and no standard library can change it.
/// The mixing constants are SplitMix64's (Steele, Lea and Flood, OOPSLA 2014).
inline double draw(std::initializer_list<std::int64_t> keys) {
  std::uint64_t state = 0;
  for (const std::int64_t key : keys) {
    state += static_cast<std::uint64_t>(key) + 0x9e3779b97f4a7c15U;
    state = (state ^ (state >> 30U)) * 0xbf58476d1ce4e5b9U;
    state = (state ^ (state >> 27U)) * 0x94d049bb133111ebU;
    state ^= state >> 31U;
  }
  return static_cast<double>(state >> 11U) * 0x1p-53;
}

}  // namespace overlapsim
