#include <cstdint>
#include <cstdlib>

#include "parsers.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const chosen = std::getenv("PARSER");
  overlapsim::testing::feed_parser(chosen != nullptr ? chosen : "units", {reinterpret_cast<const char*>(data), size});
  return 0;
}
