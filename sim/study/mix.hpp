#pragma once

#include <string>
#include <vector>

#include "study/sweep.hpp"

namespace overlapsim {

/// The jobs that share a machine: the same sweep of several scenarios.
struct Mix {
  std::vector<Sweep> sweeps;
  std::vector<double> weights;  ///< Each scenario's share of the node-hours at the first point. They add up to 1.
};

/// "50,30,20" for three scenarios, in any unit. An empty text gives equal weights.
std::vector<double> read_weights(const std::string& text, std::size_t scenarios);

/// A row for each point, with the columns of each scenario. A point at which one is refused has a "reason".
Json mix_rows(const Mix& mix, const std::vector<Settings>& points, const Runner& runner, Journal& journal);

/// The column of a scenario's "weight", "time_per_step_s" or "node_hours".
std::string mix_column(const std::string& scenario, const std::string& key);

/// Completes {"varied", "axes", "rows"} with the "scenarios", the "labels", and each row's cost and gain.
///
/// Say that A takes 75% of the node-hours at the first point, and B 25%. At a point where A is twice as fast and B is
/// as before, the same jobs have a "relative_cost" of 0.75 / 2 + 0.25 = 0.625, and so a "gain" of 1.6.
Json with_mix_ratios(Json sweep);

}  // namespace overlapsim
