#include <fstream>

#include "fuzz/parsers.hpp"
#include "support.hpp"

namespace overlapsim::testing {
namespace {

// A folder for each parser holds sound texts, named seed-*, and what fuzzing has made of them.
TEST(Parsers, TakeTheirSeedsAndSurviveWhatFuzzingFound) {
  for (const std::string& parser : parser_names) {
    int seeds = 0;
    for (const auto& entry : std::filesystem::directory_iterator(std::filesystem::path(FUZZ_FINDS) / parser)) {
      std::ifstream file(entry.path(), std::ios::binary);
      const bool is_taken = feed_parser(parser, std::string(std::istreambuf_iterator<char>(file), {}));
      if (!entry.path().filename().string().starts_with("seed-")) continue;
      EXPECT_TRUE(is_taken) << entry.path();
      ++seeds;
    }
    EXPECT_GT(seeds, 0) << parser;
  }
}

}  // namespace
}  // namespace overlapsim::testing
