#pragma once

#include <cstdint>

namespace overlapsim {

/// Says what has ended. The kernel only hands it back, and keeps the kinds from 254 on for itself.
struct Token {
  int subject = 0;
  std::uint32_t kind : 8 = 0;
  std::uint32_t version : 24 = 0;
};

}  // namespace overlapsim
