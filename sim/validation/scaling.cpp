#include "validation/scaling.hpp"

#include "calibration/benchmark_replay.hpp"
#include "calibration/calibrate.hpp"
#include "calibration/fit.hpp"
#include "report/table.hpp"

namespace overlapsim {
namespace {

Json scaling_row(const char* family, const std::string& quantity, double measured, double trend, double predicted,
                 const Json& result) {
  // A collective's figure is its mean over the ranks, and the interval is of the whole step.
  const double share = predicted / result["time_per_step_s"].get<double>();
  return {{"family", family},
          {"quantity", quantity},
          {"published", measured},
          {"predicted", predicted},
          {"unit", "s"},
          {"error", predicted / measured - 1},
          {"trend", trend},
          {"interval", {share * result["interval_s"][0].get<double>(), share * result["interval_s"][1].get<double>()}},
          {"gate", nullptr},
          {"pass", true},
          {"ci", true},
          {"is_measurement", true}};
}

std::vector<Json> predict_collectives(const ScalingData& data, const Runner& runner) {
  std::vector<Benchmark> large;
  for (const auto& row : data.predicted_rows) large.push_back(row.first);
  const Observations observations =
      observe_benchmarks(calibrate(data.platform, data.given_tables, runner).platform, large);
  const std::vector<Json> results = observations.simulate({}, runner);
  const Numbers figures = observations.figures_from(results);
  std::vector<Json> rows;
  for (const auto& [table, trend] : data.predicted_rows) {
    const std::string quantity =
        fmt::format("{}, {}, {} nodes", table.kind, size_text(table.points[0].bytes), table.nodes);
    rows.push_back(scaling_row("collectives", quantity, table.points[0].seconds, trend, figures[rows.size()],
                               results[rows.size()]));
  }
  return rows;
}

std::vector<Json> predict_code(const ScalingData& data, const Runner& runner) {
  std::vector<MeasuredRun> small;
  for (const ScalingData::Run& run : data.given_runs)
    small.push_back({static_cast<int>(small.size()) + 1, run.settings, {{"time_per_step", run.seconds}}});
  Observations large{fit_scenario(data.scenario, small, "runs", {"auto"}, false, runner).scenario};
  for (const ScalingData::Run& run : data.predicted_runs) large.runs.push_back(run.settings);
  std::vector<Json> rows;
  for (const Json& result : large.simulate({}, runner)) {
    const ScalingData::Run& run = data.predicted_runs[rows.size()];
    rows.push_back(
        scaling_row("codes", joined(run.settings, " "), run.seconds, run.trend, result["time_per_step_s"], result));
  }
  return rows;
}

}  // namespace

std::vector<Json> predict_large_runs(const ScalingData& data, const Runner& runner) {
  return data.given_tables.empty() ? predict_code(data, runner) : predict_collectives(data, runner);
}

}  // namespace overlapsim
