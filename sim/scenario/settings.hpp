#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "scenario/scenario.hpp"
#include "schedules/alternatives.hpp"

namespace overlapsim {

/// As `--set` takes them: "schedule.depth=2".
using Settings = std::vector<std::string>;

Settings as_settings(const Edits& edits);

/// "schedule.overlap=partial" in its two halves.
struct Setting {
  std::string path;
  std::string value;
};

Setting split_setting(std::string_view text);

/// JSON if it is that, else text.
Json setting_value(const std::string& text);

/// Shorter paths go first, so that "platform=k" and "platform.mpi.latency=2 us" both hold in either order.
/// A size that is set here wins over the scenario's other way to give it: job.nodes over the split, or the reverse.
Scenario with_settings(Scenario scenario, const Settings& settings);

/// What the path names in the document, or null.
Json value_at(Json document, const std::string& path);

/// `more`, in place of those of `settings` that have its paths.
Settings overlaid(Settings settings, const Settings& more);

}  // namespace overlapsim
