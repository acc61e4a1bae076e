#pragma once

#include <algorithm>
#include <filesystem>

#include "calibration/benchmarks.hpp"
#include "scenario/platforms.hpp"
#include "scenario/runner.hpp"
#include "scenario/settings.hpp"

namespace overlapsim {

/// A platform while it is calibrated, with the benchmarks that it is to match.
struct Draft {
  const std::vector<Benchmark>& benchmarks;
  const Runner& runner;
  Json layer;  ///< It extends the base.
  Json sources = Json::object();
  std::vector<std::string> notes{};

  Json resolved() const { return resolve_platform(layer); }
  Platform platform() const { return read_platform(Value(resolved(), "platform")); }

  void set(const std::string& key, const std::string& value, const Benchmark& source) {
    layer = with_settings({{{"platform", layer}}, "calibrate"}, {fmt::format("platform.{}={}", key, value)})
                .document["platform"];
    sources[key.substr(0, key.find('.', key.find('.') + 1))] =
        "Calibrated on " + std::filesystem::path(source.origin).filename().string();
  }

  /// Of several that fit, the one with the most ranks.
  template <class Test>
  const Benchmark* find(Test fits) const {
    const Benchmark* found = nullptr;
    for (const Benchmark& benchmark : benchmarks) {
      if (fits(benchmark) && (found == nullptr || benchmark.ranks > found->ranks)) found = &benchmark;
    }
    return found;
  }

  const Benchmark* pair(const std::string& kind, int nodes) const {
    return find([&](const Benchmark& table) { return table.is_pair() && table.kind == kind && table.nodes == nodes; });
  }
};

// The steps of a calibration, in their order.

/// What the benchmarks of pairs give by arithmetic: links, latencies, overheads and the ranges of size.
void calibrate_pairs(Draft& draft);
void calibrate_progress(Draft& draft);
/// What a whole node sends, copies and reduces, and what crowded links lose. They are fitted together.
void calibrate_rates(Draft& draft);
void calibrate_start_ups(Draft& draft);
/// Returns whether it moved any. `tables` are the benchmarks as the draft replays them.
bool calibrate_switch_points(Draft& draft, const std::vector<MeasuredTable>& tables);

}  // namespace overlapsim
