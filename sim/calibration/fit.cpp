#include "calibration/fit.hpp"

#include <algorithm>
#include <cmath>

#include "base/limits.hpp"
#include "input/text_file.hpp"
#include "scenario/platforms.hpp"
#include "scenario/simulation.hpp"

namespace overlapsim {
namespace {

constexpr int saved_digits = 6;

const Json* find_stage(const Json& result, std::string_view name) {
  for (const bool any_case : {false, true}) {
    for (const Json& stage : result["tasks"]) {
      const std::string known = stage["name"];
      if (any_case ? same_name(known, name) : known == name) return &stage;
    }
  }
  return nullptr;
}

double figure_of(const Json& result, const std::string& quantity) {
  if (quantity == "time" && result["steps"] != 1) {
    refuse(
        "the scenario has {} steps, so a column called time could be of one or of all: call it time_per_step_s or "
        "total_time_s",
        result["steps"].get<int>());
  }
  if (quantity == "total_time") return result["time_s"];
  if (!quantity.starts_with("stage."))
    return result[quantity == "communication" ? "communication_s" : "time_s"].get<double>() /
           result["steps"].get<double>();
  const std::string_view names = std::string_view(quantity).substr(6);
  if (const Json* stage = find_stage(result, names)) return (*stage)["time_per_step_s"];
  double sum = 0;
  for (const std::string_view name : split_words(names, "+")) {
    const Json* stage = find_stage(result, trimmed(name));
    if (stage == nullptr) {
      std::vector<std::string> known;
      for (const Json& other : result["tasks"]) known.push_back(other["name"]);
      refuse(R"(the schedule has no stage "{}". {} If that column is no stage, give --column or --skip.)",
             printable(name), suggestion(name, known));
    }
    sum += (*stage)["time_per_step_s"].get<double>();
  }
  return sum;
}

/// Rows with the same settings share one run.
Observations observe(const Scenario& scenario, const std::vector<MeasuredRun>& rows) {
  Observations observations{scenario};
  std::vector<std::pair<std::size_t, std::string>> wanted;
  for (const MeasuredRun& row : rows) {
    const std::size_t run =
        std::find(observations.runs.begin(), observations.runs.end(), row.settings) - observations.runs.begin();
    if (run == observations.runs.size()) observations.runs.push_back(row.settings);
    for (const auto& [quantity, seconds] : row.times) {
      wanted.emplace_back(run, quantity);
      observations.figures.push_back(seconds);
    }
  }
  observations.figures_from = [wanted](const std::vector<Json>& results) {
    Numbers figures;
    for (const auto& [run, quantity] : wanted) figures.push_back(figure_of(results[run], quantity));
    return figures;
  };
  return observations;
}

/// Where a table gives no nodes, its ranks or cores say how many there were. Where it gives both, they say how full.
void size_by_counts(const Scenario& scenario, std::vector<MeasuredRun>& rows) {
  const auto sets = [&](const char* path) {
    return std::ranges::any_of(rows.front().settings, [&](const std::string& setting) {
      return same_name(split_setting(setting).path, path);
    });
  };
  if (sets("job.shape") || sets("schedule.split") || sets("schedule.ranks")) return;
  const bool has_nodes = sets("job.nodes");
  if (has_nodes && sets("job.ranks_per_node")) return;
  for (MeasuredRun& row : rows) {
    if (!row.counts.contains("ranks") && (has_nodes || !row.counts.contains("cores"))) continue;
    const Json document = with_settings(scenario, row.settings).document;
    const auto count = [&](const Json& object, const char* path, int otherwise) {
      const Json value = value_at(object, path);
      return value.is_null() ? otherwise : Value(value, path).count(1, limits::ranks);
    };
    int on_node = count(document, "job.ranks_per_node", 1);
    const int cores = count(resolve_platform(value_at(document, "platform")), "node.cores", 1);
    const int threads = count(document, "job.threads", std::max(1, cores / on_node));
    const int ranks = row.counts.contains("ranks") ? row.counts["ranks"] : ceil_div(row.counts["cores"], threads);
    on_node = has_nodes ? ceil_div(ranks, count(document, "job.nodes", 1)) : std::min(on_node, ranks);
    if (!has_nodes) row.settings.push_back(fmt::format("job.nodes={}", ceil_div(ranks, on_node)));
    if (on_node == count(document, "job.ranks_per_node", 1) || sets("job.ranks_per_node")) continue;
    row.settings.push_back(fmt::format("job.ranks_per_node={}", on_node));
    if (!has_nodes && !sets("job.threads")) row.settings.push_back(fmt::format("job.threads={}", threads));
  }
}

/// Each row's result, with what is wrong in a row refused by its number.
std::vector<Json> simulate_rows(const Scenario& scenario, const std::vector<MeasuredRun>& rows,
                                const std::string& origin, const Runner& runner) {
  return runner.run_all(std::ssize(rows), [&](int index) {
    const MeasuredRun& row = rows[index];
    try {
      Json result = runner.simulate_here(with_settings(scenario, row.settings));
      for (const auto& [name, count] : row.counts) {
        if (result[name] == count) continue;
        refuse("it says {} {}, but its settings give {}: add a column that sets the size, such as job.nodes", count,
               name, result[name].get<long>());
      }
      for (const auto& time : row.times) figure_of(result, time.first);
      return result;
    } catch (const InputError& error) {
      refuse("{}: row {}: {}", origin, row.row, error.what());
    }
  });
}

bool times_communication(const MeasuredRun& row, const Json& result) {
  return std::any_of(row.times.begin(), row.times.end(), [&](const auto& time) {
    const Json* stage = time.first.starts_with("stage.") ? find_stage(result, time.first.substr(6)) : nullptr;
    return stage == nullptr || (*stage)["kind"] == "communication";
  });
}

void check_free(const std::vector<Parameter>& parameters, const std::vector<MeasuredRun>& rows) {
  std::vector<std::string> taken;
  for (const std::string& setting : rows.front().settings) taken.push_back(split_setting(setting).path);
  for (const Parameter& parameter : parameters) {
    if (std::any_of(taken.begin(), taken.end(),
                    [&](const std::string& path) { return same_name(path, parameter.path); })) {
      refuse("--free {}: it is freed twice, or a column of the table sets it", printable(parameter.path));
    }
    taken.push_back(parameter.path);
  }
}

/// Those that the runs depend on, and that neither the table nor the user has claimed.
void add_uncertain(std::vector<Parameter>& parameters, const Scenario& scenario, const Observations& observations,
                   const Runner& runner) {
  constexpr double least_effect = 0.01;
  const Settings starts = settings_of(parameters);
  const Numbers figures = observations.figures_from(observations.simulate(starts, runner));
  for (const Parameter& candidate : uncertain_parameters(scenario)) {
    const auto claims = [&](const std::string& setting) {
      return same_name(split_setting(setting).path, candidate.path);
    };
    if (std::ranges::any_of(overlaid(starts, observations.runs.front()), claims)) continue;
    const std::string lower = candidate.moved(-std::log(candidate.doubt)).setting();
    const Numbers moved = observations.figures_from(observations.simulate(overlaid(starts, {lower}), runner));
    const auto is_same = [](double one, double other) { return std::abs(one - other) <= least_effect * one; };
    // What the runs cannot tell of the drift, its prior does.
    if (candidate.path == "fitted.drift" || !std::ranges::equal(figures, moved, is_same))
      parameters.push_back(candidate);
  }
}

Evidence evidence_of(const Scenario& scenario, const MeasuredRun& row) {
  if (value_at(scenario.document, "fitted").is_null()) return {};
  return prepare(with_settings(scenario, row.settings)).evidence.value_or(Evidence());
}

void note_wild_values(Fit& fit, const std::vector<Parameter>& starts) {
  constexpr double most_deviations = 4;
  for (std::size_t index = 0; index < starts.size(); ++index) {
    const double factor = std::exp(std::abs(std::log(fit.parameters[index].value / starts[index].value)));
    if (starts[index].doubt == 0 || factor < std::max(5.0, std::pow(starts[index].doubt, most_deviations))) continue;
    fit.notes.push_back(fmt::format(
        "{} is {:.3g} times off its prior. Check the table's units, and whether its times are of one step or of all.",
        printable(starts[index].path), factor));
  }
}

/// A fit with as many parameters as rows shows no error, and may yet have one of about this size.
double scatter_of(const Fit& fit) {
  constexpr double unseen_error = 0.05;
  double squares = unseen_error * unseen_error;
  double freedom = 1;
  for (const FitRow& row : fit.rows) {
    if (row.is_held_out || row.simulated == 0) continue;
    squares += std::pow(std::log(row.simulated / row.measured), 2);
    ++freedom;
  }
  freedom -= static_cast<double>(std::ranges::count_if(fit.parameters, &Parameter::is_determined));
  return std::sqrt(squares / std::max(1.0, freedom));
}

}  // namespace

Fit fit_scenario(const Scenario& scenario, std::vector<MeasuredRun> runs, const std::string& origin,
                 const std::vector<std::string>& free, bool holds_out, const Runner& runner) {
  Fit fit;
  size_by_counts(scenario, runs);
  const auto is_auto = [](const std::string& text) { return same_name(text, "auto"); };
  for (const std::string& text : free) {
    if (!is_auto(text)) fit.parameters.push_back(free_parameter(scenario, text));
  }
  check_free(fit.parameters, runs);
  std::vector<Json> results = simulate_rows(with_settings(scenario, settings_of(fit.parameters)), runs, origin, runner);
  check_thread_counts(with_settings(scenario, runs.front().settings), results);
  long most_cores = 0;
  for (const Json& result : results) most_cores = std::max(most_cores, result["cores"].get<long>());
  const auto is_held_out = [&](std::size_t row) { return holds_out && results[row]["cores"] == most_cores; };
  std::vector<MeasuredRun> used;
  Evidence evidence;
  for (std::size_t row = 0; row < runs.size(); ++row) {
    if (is_held_out(row)) continue;
    used.push_back(runs[row]);
    evidence.runs.push_back(run_of(results[row]));
    if (!times_communication(runs[row], results[row])) continue;
    for (const std::string& kind : untouched_links(evidence, results[row])) evidence.links.push_back(kind);
  }
  if (used.empty())
    refuse("--holdout: all runs of {} are of one size, so none is left to fit on: measure a smaller one", origin);

  const Evidence earlier = evidence_of(scenario, runs.front());
  evidence.drift = earlier.drift;
  evidence.drift_from = earlier.drift > 0 && !earlier.runs.empty()
                            ? earlier.drift_from
                            : std::ranges::max(evidence.runs, {}, &Evidence::Run::nodes).nodes;
  Observations observations = observe(scenario, used);
  if (!free.empty()) observations.scenario.document["fitted"] = evidence_json(evidence);
  if (std::ranges::any_of(free, is_auto)) add_uncertain(fit.parameters, scenario, observations, runner);
  const std::vector<Parameter> starts = fit.parameters;
  fit.parameters = fit_parameters(observations, starts, runner);
  note_wild_values(fit, starts);
  fit.scenario = with_settings(observations.scenario, settings_of(fit.parameters, saved_digits));
  results = simulate_rows(fit.scenario, runs, origin, runner);
  for (std::size_t row = 0; row < runs.size(); ++row) {
    for (const auto& [quantity, seconds] : runs[row].times) {
      const bool is_whole = quantity == "time" || quantity == "total_time";
      const double steps = is_whole ? results[row]["steps"].get<double>() : 1;
      fit.rows.push_back({runs[row].settings, is_whole ? "time_per_step" : quantity, seconds / steps,
                          figure_of(results[row], quantity) / steps, is_held_out(row), results[row]["nodes"],
                          results[row]["cores"]});
    }
    for (const std::string note : is_held_out(row) ? results[row]["notes"] : Json::array()) {
      if (std::find(fit.notes.begin(), fit.notes.end(), note) == fit.notes.end()) fit.notes.push_back(note);
    }
  }
  if (free.empty() && !earlier.runs.empty()) return fit;
  // The work of a rank has changed with the costs.
  evidence.runs.clear();
  for (std::size_t row = 0; row < runs.size(); ++row) {
    if (!is_held_out(row)) evidence.runs.push_back(run_of(results[row]));
  }
  evidence.scatter = scatter_of(fit);
  evidence.drift = evidence_of(fit.scenario, runs.front()).drift;
  fit.scenario.document["fitted"] = evidence_json(evidence);
  if (evidence.drift > 0) {
    fit.notes.push_back(fmt::format(
        "Messages are taken to get {:.0f}% dearer with each doubling of the nodes. That is "
        "{:.2g} times on a job 1,024 times as large. For the model's own scaling, add --set fitted.drift=0.",
        100 * evidence.drift, std::pow(1 + evidence.drift, 10)));
  }
  return fit;
}

}  // namespace overlapsim
