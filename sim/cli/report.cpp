#include <algorithm>
#include <numeric>

#include "bundle/bundle.hpp"
#include "cli/shared_options.hpp"
#include "report/page.hpp"
#include "report/summary.hpp"
#include "scenario/migration.hpp"
#include "scenario/platforms.hpp"
#include "scenario/simulation.hpp"
#include "study/saved_sweep.hpp"
#include "study/sweep_tables.hpp"

namespace overlapsim {
namespace {

/// Of a sweep, the fastest so many points get a timeline.
constexpr std::size_t most_timelines = 12;

/// In the sweep's order.
std::vector<int> fastest_points(const Json& rows) {
  std::vector<int> points(rows.size());
  std::iota(points.begin(), points.end(), 0);
  std::erase_if(points, [&](int point) { return rows[point].contains("reason"); });
  std::stable_sort(points.begin(), points.end(),
                   [&](int one, int other) { return rows[one]["time_per_step_s"] < rows[other]["time_per_step_s"]; });
  points.resize(std::min(points.size(), most_timelines));
  std::ranges::sort(points);
  return points;
}

class Report final : public Command {
 public:
  Options options() override {
    return scenario_.options() + sweep_.options() +
           Options{output_option(output_, "The page"),
                   {"--title", "TEXT", "Its heading; by default the scenario's name", &title_}} +
           trace_.options() + workers_.options();
  }

  Status run() override {
    if (load_saved_sweep(scenario_.name))
      refuse("{} is a saved sweep, which has no timelines: give its scenario, or draw it with `plot`", scenario_.name);
    scenario_.check_output_file(output_);
    const Sweep sweep = sweep_.sweep(scenario_);
    const Runner runner = workers_.runner();
    const std::vector<Settings> points = sweep.axes.points();
    Json content{{"title", title_.empty() ? scenario_.name : title_},
                 {"version", version},
                 {"command", command_text()},
                 {"traced_steps", trace_.steps}};
    std::vector<int> shown{0};
    if (!sweep.axes.empty() || sweep.seeds > 1) {
      Journal unkept("");
      Json& whole = content["sweep"] = finish_sweep(sweep, sweep_rows(sweep, points, runner, unkept));
      const ShortTable table = short_table(whole);
      whole.update({{"table", table.cells}, {"sides", table.sides}, {"caption", table.caption}});
      shown = fastest_points(whole["rows"]);
    }
    content["runs"] = runner.run_all(std::ssize(shown), [&](int piece) {
      Json run = traced_run(sweep.at(points[shown[piece]]), runner.method);
      run["label"] = sweep.axes.empty() ? scenario_.name : joined(content["sweep"]["labels"][shown[piece]]);
      return run;
    });
    workers_.bar.clear();
    write_file(output_, html_page(content));
    print("Wrote " + output_ + "\n");
    return done;
  }

 private:
  std::string command_text() const {
    std::string text = "overlapsim";
    for (const std::string& word : arguments) text += " " + shell_word(word);
    return text;
  }

  Json traced_run(const Scenario& scenario, const Method& method) const {
    const Simulation simulation = prepare(scenario);
    const Json result =
        simulate(simulation, {.method = method, .recording = trace_.recording(simulation.schedule.graph)});
    Json resolved{{"format", scenario_format}};
    resolved.update(scenario.document);
    resolved["platform"] = resolve_platform(scenario.document["platform"]);
    return {{"summary", summary_text(result)},
            {"time_per_step_s", result["time_per_step_s"]},
            {"steps", result["steps"]},
            {"ranks", result["ranks"]},
            {"timeline", result["timeline"]},
            {"scenario", scenario_text(resolved, folder_of(output_))},
            {"names_files", !named_files({resolved}).empty()}};
  }

  ScenarioOptions scenario_;
  SweepOptions sweep_;
  TraceOptions trace_;
  WorkerOptions workers_;
  std::string title_;
  std::string output_ = "report.html";
};

}  // namespace

std::unique_ptr<Command> make_report() { return std::make_unique<Report>(); }

}  // namespace overlapsim
