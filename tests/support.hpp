#pragma once

#include <filesystem>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "process/workers.hpp"
#include "scenario/settings.hpp"
#include "scenario/simulation.hpp"

namespace overlapsim::testing {

using ::testing::AllOf;
using ::testing::HasSubstr;

// The plain machine: a crossbar of 64 nodes with 8 cores of 1 Gflop/s.
inline constexpr double latency = 2e-6;
inline constexpr double megabyte = 1e-3;  ///< Its time on one link.

Scenario on_plain_machine(const std::string& schedule, const Settings& settings = {});
/// `tasks` is the inside of the list.
Scenario graph(const std::string& ranks, const std::string& tasks, const Settings& settings = {});

Json run(const Scenario& scenario, const ReplayOptions& options = {});
double time_of(const Scenario& scenario);
const Json& stage(const Json& result, const std::string& name);

/// The message of the InputError; empty if there is none.
std::string refusal(const Scenario& scenario);
std::string refusal(const std::function<void()>& action);

/// For work that needs SimGrid's one engine.
Json in_own_process(const std::function<Json()>& work);

/// Takes a JSON number as well as a double.
MATCHER_P2(IsCloseTo, expected, tolerance, fmt::format("is {:.12g} to {:g}", expected, tolerance)) {
  const double actual = arg;
  *result_listener << fmt::format("which is {:.12g}", actual);
  return std::abs(actual - expected) <= tolerance * expected;
}

inline auto close_to(double expected, double tolerance = 1e-9) { return IsCloseTo(expected, tolerance); }

/// A file that goes with the object.
class TemporaryFile {
 public:
  TemporaryFile(const std::string& name, const std::string& text);
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() { std::filesystem::remove(path_); }
  std::string path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// Uses the engine's raw numbers alone, which every standard library gives alike.
class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}
  int between(int least, int most) { return least + static_cast<int>(engine_() % (most - least + 1)); }
  double real(double least, double most) {
    return least + (most - least) * static_cast<double>(engine_()) / 4294967296.0;
  }
  bool one_in(int count) { return between(1, count) == 1; }
  template <class T>
  T pick(std::initializer_list<T> items) {
    return items.begin()[between(0, static_cast<int>(items.size()) - 1)];
  }

 private:
  std::mt19937 engine_;
};

}  // namespace overlapsim::testing
