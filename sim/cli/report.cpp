#include <algorithm>
#include <numeric>

#include "cli/shared_options.hpp"
#include "report/page.hpp"
#include "report/summary.hpp"
#include "scenario/simulation.hpp"

namespace overlapsim {
namespace {

/// Of a sweep, the fastest so many points get a timeline.
constexpr std::size_t most_timelines = 12;

std::vector<int> fastest_points(const Json& rows) {
  std::vector<int> points(rows.size());
  std::iota(points.begin(), points.end(), 0);
  std::erase_if(points, [&](int point) { return rows[point].contains("reason"); });
  std::stable_sort(points.begin(), points.end(),
                   [&](int one, int other) { return rows[one]["time_per_step_s"] < rows[other]["time_per_step_s"]; });
  points.resize(std::min(points.size(), most_timelines));
  return points;
}

class Report final : public Command {
 public:
  Options options() override {
    return scenario_.options() + sweep_.options() + Options{output_option(output_, "The page")} + trace_.options() +
           workers_.options();
  }

  Status run() override {
    scenario_.check_output_file(output_);
    const Sweep sweep = sweep_.sweep(scenario_);
    const Runner runner = workers_.runner();
    const std::vector<Settings> points = sweep.axes.points();
    Json content{{"title", scenario_.name}};
    std::vector<int> shown{0};
    if (!sweep.axes.paths().empty() || sweep.seeds > 1) {
      Journal unkept("");
      content["sweep"] = with_ratios(sweep, sweep_rows(sweep, points, runner, unkept));
      content["sweep"]["table"] = short_table(content["sweep"]);
      shown = fastest_points(content["sweep"]["rows"]);
    }
    content["runs"] = runner.run_all(std::ssize(shown), [&](int piece) {
      const Settings& point = points[shown[piece]];
      const Simulation simulation = prepare(sweep.at(point));
      const Json result =
          simulate(simulation, {.method = runner.method, .recording = trace_.recording(simulation.schedule.graph)});
      return Json{{"label", joined(point)}, {"summary", summary_text(result)}, {"timeline", result["timeline"]}};
    });
    workers_.bar.clear();
    write_file(output_, html_page(content));
    print("Wrote " + output_ + "\n");
    return done;
  }

 private:
  ScenarioOptions scenario_;
  SweepOptions sweep_;
  TraceOptions trace_;
  WorkerOptions workers_;
  std::string output_ = "report.html";
};

}  // namespace

std::unique_ptr<Command> make_report() { return std::make_unique<Report>(); }

}  // namespace overlapsim
