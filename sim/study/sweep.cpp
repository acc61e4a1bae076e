#include "study/sweep.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <boost/container_hash/hash.hpp>

#include "base/limits.hpp"
#include "bundle/bundle.hpp"
#include "scenario/simulation.hpp"
#include "study/sweep_ratios.hpp"

namespace overlapsim {
namespace {

/// All that a run's result depends on.
std::string journal_key(const Scenario& scenario, const Method& method) {
  std::string key = fmt::format("{} {} {} {} {}", version, method.uses_smpi, method.shortcuts,
                                static_cast<int>(method.approximation), json_text(scenario.document));
  for (const auto& entry : bundled_files())
    key += std::to_string(entry.first.starts_with("platforms") ? std::hash<std::string_view>()(entry.second) : 0);
  for (const std::filesystem::path& file : named_files(scenario)) {
    std::error_code missing;
    key += fmt::format("{} {}", std::filesystem::file_size(file, missing),
                       std::filesystem::last_write_time(file, missing).time_since_epoch().count());
  }
  return fmt::format("{:x}-{:x}", std::hash<std::string>()(key), boost::hash_value(key));
}

}  // namespace

Json setting_cells(const Settings& point) {
  Json row = Json::object();
  for (const std::string& text : point) {
    const Setting setting = split_setting(text);
    const Json value = Json::accept(setting.value) ? Json::parse(setting.value) : Json(setting.value);
    row[setting.path] = value.is_structured() || value.is_null() ? Json(setting.value) : value;
  }
  return row;
}

Scenario with_seed(Scenario scenario, int index) {
  if (index == 0) return scenario;
  if (const Json drawn = value_at(scenario.document, "job.allocation_seed"); !drawn.is_null()) {
    const int first = Value(drawn, "job.allocation_seed").count(0, 2'000'000'000);
    scenario = with_settings(std::move(scenario), {fmt::format("job.allocation_seed={}", first + index)});
  }
  const Json seed = value_at(scenario.document, "job.noise.seed");
  const int first = seed.is_null() ? Noise().seed : Value(seed, "job.noise.seed").count(0, 2'000'000'000);
  return with_settings(std::move(scenario), {fmt::format("job.noise.seed={}", first + index)});
}

Json mean_row(const std::vector<Json>& results) {
  const Json& first = results.front();
  const auto count = static_cast<double>(results.size());
  const auto mean = [&](const std::string& place) {
    double sum = 0;
    for (const Json& result : results) sum += result.at(Json::json_pointer(place)).get<double>();
    return sum / count;
  };
  Json row;
  for (const char* key : {"nodes", "ranks", "threads", "cores", "steps"}) row[key] = first.at(key);
  if (first.contains("gpus")) row["gpus"] = first["gpus"];
  row["split"] = first.at("schedule").at("split");
  const double time = row["time_per_step_s"] = mean("/time_per_step_s");
  if (results.size() > 1) {
    double squares = 0;
    for (const Json& result : results) squares += std::pow(result["time_per_step_s"].get<double>() - time, 2);
    row["spread_s"] = std::sqrt(squares / (count - 1));
  }
  if (std::ranges::all_of(results, [](const Json& result) { return result.contains("interval_s"); })) {
    row["low_s"] = mean("/interval_s/0");
    row["high_s"] = mean("/interval_s/1");
    if (first.contains("measure_next")) row["measure_next"] = first["measure_next"];
  }
  row["node_hours"] = mean("/time_s") * first["nodes"].get<double>() / 3600;
  for (const std::string key :
       {"compute_s", "exposed_s", "communication_thread_s", "idle_s", "hidden_s", "communication_s"}) {
    if (key == "hidden_s" && first.contains("engine")) continue;
    row[key] = mean("/" + key) / first.at("steps").get<double>();
  }
  if (std::all_of(results.begin(), results.end(), [](const Json& result) { return result.contains("imbalance_s"); })) {
    row["imbalance_s"] = mean("/imbalance_s") / first.at("steps").get<double>();
  }
  if (first.contains("rank_work_per_step_s")) row["rank_work_s"] = first["rank_work_per_step_s"];
  row["flops_per_s"] = mean("/flops_per_s");
  row["rank_bytes_per_s"] = mean("/traffic/rank_bytes_per_s");
  for (std::size_t stage = 0; stage < std::min<std::size_t>(first.at("tasks").size(), limits::keys_in_object);
       ++stage) {
    row["stage." + first["tasks"][stage].at("name").get<std::string>() + "_s"] =
        mean(fmt::format("/tasks/{}/time_per_step_s", stage));
  }
  if (!first.at("notes").empty()) row["note"] = joined(first["notes"], " ");
  return row;
}

void check_run_count(double runs) {
  if (runs > limits::sweep_points) refuse("the sweep is past the limit of {} runs", limits::sweep_points);
}

Json sweep_rows(const Sweep& sweep, const std::vector<Settings>& points, const Runner& runner, Journal& journal) {
  check_run_count(1.0 * std::ssize(points) * sweep.seeds);

  const auto scenario_of = [&](int run) { return with_seed(sweep.at(points[run / sweep.seeds]), run % sweep.seeds); };
  std::vector<Answer> answers(points.size() * sweep.seeds);
  std::vector<std::pair<int, std::string>> due;
  for (int run = 0; run < std::ssize(answers); ++run) {
    try {
      const std::string key = journal.is_kept() ? journal_key(scenario_of(run), runner.method) : "";
      if (const Answer* saved = journal.find(key)) {
        answers[run] = *saved;
      } else {
        due.emplace_back(run, key);
      }
    } catch (const InputError& error) {
      answers[run].refusal = error.what();
    }
  }
  runner.run(
      std::ssize(due), [&](int piece) { return simulate(prepare(scenario_of(due[piece].first)), {runner.method}); },
      [&](int piece, Answer answer) {
        journal.add(due[piece].second, answer);
        answers[due[piece].first] = std::move(answer);
      });

  Json rows = Json::array();
  for (std::size_t point = 0; point < points.size(); ++point) {
    Json& row = rows.emplace_back(setting_cells(points[point]));
    std::vector<Json> results;
    for (int seed = 0; seed < sweep.seeds; ++seed) {
      Answer& answer = answers[point * sweep.seeds + seed];
      if (answer.refusal.starts_with(sweep.scenario.origin + ": "))
        answer.refusal.erase(0, sweep.scenario.origin.size() + 2);
      if (answer.is_refused()) row["reason"] = answer.refusal;
      results.push_back(std::move(answer.value));
    }
    if (!row.contains("reason")) row.update(mean_row(results));
  }
  return rows;
}

void check_rows(const Sweep& sweep, const std::vector<Settings>& points, const Json& rows) {
  const auto first_run =
      std::find_if(rows.begin(), rows.end(), [](const Json& row) { return !row.contains("reason"); });
  if (first_run != rows.end()) check_thread_counts(sweep.at(points.at(first_run - rows.begin())), rows);
}

Json finish_sweep(const Sweep& sweep, const Json& rows) {
  if (std::all_of(rows.begin(), rows.end(), [](const Json& row) { return row.contains("reason"); }))
    refuse("{}: {}", sweep.scenario.origin, rows.at(0)["reason"].get<std::string>());
  check_rows(sweep, sweep.axes.points(), rows);
  return with_ratios(sweep.axes.around(rows));
}

}  // namespace overlapsim
