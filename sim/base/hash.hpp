#pragma once

#include <cstddef>
#include <cstdint>

namespace overlapsim {

/// Two numbers as one key.
inline std::int64_t joint_key(int high, int low) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(high) << 32U | static_cast<unsigned>(low));
}

/// A table whose size is a power of two looks at the low bits alone, so those must depend on all the others.
struct MixedHash {
  std::size_t operator()(std::int64_t key) const {
    const std::uint64_t product = static_cast<std::uint64_t>(key) * 0x9e3779b97f4a7c15U;
    return product ^ (product >> 32U);
  }
};

}  // namespace overlapsim
