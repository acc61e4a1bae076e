#include "study/compare.hpp"

#include "report/result.hpp"
#include "report/table.hpp"
#include "scenario/simulation.hpp"
#include "study/sweep.hpp"

namespace overlapsim {
namespace {

bool is_result(const Scenario& loaded) {
  return loaded.document.contains("time_s") || loaded.document.contains("version");
}

Json checked_result(const Scenario& saved) try {
  const Value result(saved.document);
  const auto format = result.find("format");
  if (format && format->count(1, 1'000'000) > result_format)
    refuse("its format is newer than this program: upgrade overlapsim");
  mean_row({saved.document});
  return saved.document;
} catch (const InputError& error) {
  refuse("{}: {}", saved.origin, error.what());
} catch (const Json::exception& error) {
  refuse("{}: this is not a whole result of `run --json`: {}", saved.origin, printable(error.what()));
}

std::vector<Json> results_of(const Scenario& side, const Settings& settings, int seeds, const Runner& runner) {
  if (is_result(side)) return {checked_result(side)};
  const Scenario scenario = with_settings(side, settings);
  const Job job = prepare(scenario).job;
  return runner.run_all(job.noise.varies_by_rank() || job.allocation_seed ? seeds : 1,
                        [&](int seed) { return runner.simulate_here(with_seed(scenario, seed)); });
}

Json row_of(const std::string& name, const std::string& key, const Json& before, const Json& after) {
  Json row{
      {"name", name}, {"old_s", before.value(key, Json())}, {"new_s", after.value(key, Json())}, {"change", nullptr}};
  if (before.value(key, 0.0) > 0 && after.contains(key))
    row["change"] = after[key].get<double>() / before[key].get<double>() - 1;
  return row;
}

}  // namespace

Json compare(const std::string& old_name, const std::string& new_name, const Settings& settings, int seeds,
             const Runner& runner) {
  const Scenario old_side = load_scenario(old_name);
  const Scenario new_side = load_scenario(new_name);
  if (is_result(old_side) && is_result(new_side) && !settings.empty()) refuse("--set cannot change two saved results");
  if (is_result(old_side) || is_result(new_side)) seeds = 1;
  const std::vector<Json> old_results = results_of(old_side, settings, seeds, runner);
  const std::vector<Json> new_results = results_of(new_side, settings, seeds, runner);
  const Json before = mean_row(old_results);
  const Json after = mean_row(new_results);
  if (before["time_per_step_s"] == 0) refuse("{}: it takes no time, so no slowdown can be told", old_name);

  Json rows = Json::array({row_of("time per step", "time_per_step_s", before, after)});
  Json both = before;
  both.update(after);
  for (const auto& cell : both.items()) {
    if (cell.key().starts_with("stage."))
      rows.push_back(row_of(cell.key().substr(6, cell.key().size() - 8), cell.key(), before, after));
  }
  Json notes = Json::array();
  const Json& one = old_results.front();
  const Json& other = new_results.front();
  const auto differs = [&](const char* key) { return one.value(key, Json()) != other.value(key, Json()); };
  const auto shown = [](const Json& result, const char* key) {
    return printable(json_text(result.value(key, Json())));
  };
  if (differs("platform_fingerprint") && !differs("platform")) {
    notes.push_back(fmt::format("The two ran on different platforms, both named {}: some of its figures have changed.",
                                shown(one, "platform")));
  } else if (differs("platform_fingerprint")) {
    notes.push_back(fmt::format("The two ran on different platforms: {} and {}.", shown(one, "platform"),
                                shown(other, "platform")));
  }
  for (const char* key : {"nodes", "version", "engine", "seed"}) {
    if (differs(key))
      notes.push_back(fmt::format("They differ in {}: {} and {}.", key, shown(one, key), shown(other, key)));
  }
  if (both.contains("spread_s")) {
    notes.push_back(fmt::format("Noisy times are means over {} seeds, with a spread of {} (old) and {} (new) a step.",
                                seeds, time_text(before.value("spread_s", 0.0)),
                                time_text(after.value("spread_s", 0.0))));
  }
  return {{"slowdown", rows[0]["change"]}, {"rows", rows}, {"notes", notes}};
}

}  // namespace overlapsim
