#include "cli/shared_options.hpp"
#include "input/text_file.hpp"
#include "study/mix.hpp"
#include "study/saved_sweep.hpp"
#include "study/sweep_tables.hpp"

namespace overlapsim {
namespace {

class SweepCommand final : public Command {
 public:
  Options options() override {
    return Options{{"SCENARIO", "", "A JSON file or a bundled example; several, for a mix of jobs; or a saved sweep",
                    &names_, true},
                   set_option(settings_)} +
           sweep_.options() +
           Options{
               {"--weights", "A,B,C", "Each scenario's share of the machine's node-hours; equal by default", &weights_},
               output_option(output_, "Also save it as CSV. The same command resumes an interrupted sweep"),
               {"--csv", "", "Print CSV with every column", &is_csv_},
               json_option(is_json_),
               {"--point", "N", "For a sweep spread over machines: print only the N-th point's row, from 1, as JSON",
                &point_},
               {"--rows", "FILE", "Then finish it from a JSON list of all those rows", &rows_file_}} +
           workers_.options() + workers_.method.engine_option();
  }

  Status run() override {
    if (is_csv_ && is_json_) refuse("give --csv or --json, not both");
    if (const std::optional<Json> saved = load_saved_sweep(names_.front())) return show_saved(*saved);
    const Mix mix = load_mix();
    const bool is_device = std::filesystem::exists(output_) && !std::filesystem::is_regular_file(output_);
    Journal journal(output_.empty() || is_device ? "" : output_ + ".partial");
    const std::vector<Settings> points = sweep_.axes.points();
    if (point_ > std::ssize(points)) refuse("--point: the sweep has only {} points", points.size());
    if (point_ > 0) {
      deliver(output_, json_text(rows_of(mix, {points[point_ - 1]}, journal)[0]) + "\n");
    } else {
      show(rows_file_.empty() ? finish(mix, rows_of(mix, points, journal)) : join_rows(mix, points.size()));
    }
    journal.discard();
    return done;
  }

 private:
  Mix load_mix() const {
    Mix mix{.weights = read_weights(weights_, names_.size())};
    for (const std::string& name : names_) {
      if (std::ranges::count(names_, name) > 1) refuse("{} is there twice: give it once, with more weight", name);
      const ScenarioOptions scenario{name, settings_};
      scenario.check_output_file(output_, {rows_file_});
      mix.sweeps.push_back(sweep_.sweep(scenario));
    }
    return mix;
  }

  Json rows_of(const Mix& mix, const std::vector<Settings>& points, Journal& journal) {
    return names_.size() > 1 ? mix_rows(mix, points, workers_.runner(), journal)
                             : sweep_rows(mix.sweeps.front(), points, workers_.runner(), journal);
  }

  Json finish(const Mix& mix, const Json& rows) const {
    return names_.size() > 1 ? with_mix_ratios(sweep_.axes.around(rows)) : finish_sweep(mix.sweeps.front(), rows);
  }

  Json join_rows(const Mix& mix, std::size_t points) const try {
    const Json rows = Json::parse(read_text_file(rows_file_));
    if (!rows.is_array() || rows.size() != points)
      refuse("{}: give a list of {} rows, one for each point", rows_file_, points);
    return finish(mix, rows);
  } catch (const Json::exception& error) {
    refuse("{}: these are not the rows that --point printed: {}", rows_file_, printable(error.what()));
  }

  Status show_saved(Json saved) {
    if (names_.size() > 1 || !settings_.empty() || !sweep_.axes.empty() || sweep_.seeds > 1 || !weights_.empty() ||
        point_ > 0 || !rows_file_.empty())
      refuse("{} is a saved sweep, which is not run again: give it alone, or give a scenario", names_.front());
    if (!output_.empty()) check_output(output_, {names_.front()});
    saved["loaded_from"] = names_.front();
    show(saved);
    return done;
  }

  void show(const Json& sweep) {
    workers_.bar.clear();
    if (!output_.empty()) write_file(output_, table_csv(full_table(sweep)));
    if (is_json_) return print_json(sweep);
    if (is_csv_) return print(table_csv(full_table(sweep)));
    const ShortTable table = short_table(sweep);
    print(table_text(table.cells, table.sides));
    if (!table.caption.empty()) print("\n" + joined(table.caption, "\n") + "\n");
  }

  std::vector<std::string> names_;
  Settings settings_;
  SweepOptions sweep_;
  WorkerOptions workers_;
  std::string weights_;
  std::string output_;
  std::string rows_file_;
  int point_ = 0;
  bool is_csv_ = false;
  bool is_json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_sweep() { return std::make_unique<SweepCommand>(); }

}  // namespace overlapsim
