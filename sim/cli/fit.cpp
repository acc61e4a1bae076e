#include "calibration/fit.hpp"

#include <cmath>

#include "cli/shared_options.hpp"
#include "input/text_file.hpp"

namespace overlapsim {
namespace {

double error_of(const FitRow& row) { return row.simulated / row.measured - 1; }

std::string verdict_on(const Parameter& parameter) {
  if (parameter.is_determined()) return "+/- " + percent_text(parameter.spread);
  if (parameter.is_at_bound()) return "it is at its bound, so something else is amiss: free another";
  return parameter.doubt > 0 ? "the times say little about it, so it leans on its first value"
                             : "the data cannot determine it: measure a run that it matters to, or fix it";
}

std::string fit_text(const Fit& fit) {
  Table parameters{{"Parameter", "fitted", ""}};
  for (const Parameter& parameter : fit.parameters) {
    parameters.push_back({printable(parameter.path), parameter.value_text(4), verdict_on(parameter)});
  }
  Table rows{{"Run", "quantity", "measured", "simulated", "error", ""}};
  std::array<double, 2> errors{};
  std::array<int, 2> counts{};
  for (const FitRow& row : fit.rows) {
    rows.push_back({printable(joined(row.settings, " ")), printable(row.quantity), time_text(row.measured),
                    time_text(row.simulated), change_text(error_of(row)), row.is_held_out ? "held out" : ""});
    errors.at(row.is_held_out ? 1 : 0) += std::abs(error_of(row));
    ++counts.at(row.is_held_out ? 1 : 0);
  }
  return fmt::format(
      "{}{}\nMean error: {}{}.\n", fit.parameters.empty() ? "" : table_text(parameters, "lrl") + "\n",
      table_text(rows, "llrrrl"), percent_text(errors[0] / counts[0]),
      counts[1] > 0 ? " on the fitted rows, " + percent_text(errors[1] / counts[1]) + " on those held out" : "");
}

Json fit_json(const Fit& fit) {
  Json json{{"parameters", Json::array()},
            {"rows", Json::array()},
            {"notes", fit.notes},
            {"scenario", fit.scenario.document}};
  for (const Parameter& parameter : fit.parameters) {
    json["parameters"].push_back({{"path", parameter.path},
                                  {"value", parameter.value},
                                  {"text", parameter.value_text(6)},
                                  {"spread", parameter.spread},
                                  {"determined", parameter.is_determined()}});
  }
  for (const FitRow& row : fit.rows) {
    json["rows"].push_back({{"settings", row.settings},
                            {"nodes", row.nodes},
                            {"cores", row.cores},
                            {"quantity", row.quantity},
                            {"measured_s", row.measured},
                            {"simulated_s", row.simulated},
                            {"error", error_of(row)},
                            {"held_out", row.is_held_out}});
  }
  return json;
}

class FitCommand final : public Command {
 public:
  Options options() override {
    return scenario_.options() +
           Options{{"MEASURED", "", "A CSV table: settings and times per step, with a row for each run", &table_, true},
                   {"--free", "PATH[=START]",
                    "The parameters to fit, or auto for all uncertain ones. PATH=LOW..HIGH gives bounds. Without any, "
                    "the table is only compared",
                    &free_},
                   {"--column", "TITLE=MEANING", "Read a column as a setting or a time, as in mesh=schedule.grid",
                    &columns_},
                   {"--skip", "TITLE", "Ignore a column", &skipped_},
                   {"--holdout", "", "Fit on the smaller runs, and predict the largest", &holds_out_},
                   output_option(output_, "The fitted scenario; by default NAME.fitted.json here"),
                   json_option(is_json_)} +
           workers_.options();
  }

  Status run() override {
    if (output_.empty() && !free_.empty()) output_ = unused_name();
    scenario_.check_output_file(output_, {table_});
    ColumnChoices choices;
    for (const std::string& text : columns_) {
      const std::size_t equals = text.rfind('=');
      if (equals == text.npos) refuse("--column {}: write TITLE=MEANING, as in mesh=schedule.grid", printable(text));
      choices.emplace_back(trimmed(text.substr(0, equals)), text.substr(equals + 1));
    }
    for (const std::string& title : skipped_) choices.emplace_back(title, "note");
    std::vector<std::string> notes;
    const std::vector<MeasuredRun> runs = parse_measurements(read_text_file(table_), table_, choices, notes);
    Fit fit = fit_scenario(scenario_.load(), runs, table_, free_, holds_out_, workers_.runner());
    fit.notes.insert(fit.notes.begin(), notes.begin(), notes.end());
    workers_.bar.clear();
    if (!output_.empty()) write_file(output_, scenario_text(fit.scenario.document, folder_of(output_)));
    if (is_json_) {
      Json json = fit_json(fit);
      json["output"] = output_;
      print_json(json);
      return done;
    }
    print(fit_text(fit));
    print_notes(fit.notes);
    if (!output_.empty()) print("Wrote " + output_ + "\n");
    return done;
  }

 private:
  /// A file that the user did not name is never replaced.
  std::string unused_name() const {
    const std::string stem = std::filesystem::path(scenario_.name).stem();
    std::string name = stem + ".fitted.json";
    for (int number = 2; std::filesystem::exists(name); ++number) name = fmt::format("{}.fitted-{}.json", stem, number);
    return name;
  }

  ScenarioOptions scenario_;
  WorkerOptions workers_;
  std::string table_;
  std::vector<std::string> free_;
  std::vector<std::string> columns_;
  std::vector<std::string> skipped_;
  std::string output_;
  bool holds_out_ = false;
  bool is_json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_fit() { return std::make_unique<FitCommand>(); }

}  // namespace overlapsim
