#include "inference/import.hpp"

#include <cstdio>

#include "cli/shared_options.hpp"
#include "scenario/platforms.hpp"

namespace overlapsim {
namespace {

/// A law with a smaller share of the bytes or the work is not listed.
constexpr double least_listed_share = 0.01;

std::string laws_text(const recorded::Account& account) {
  std::vector<recorded::Account::Row> rows;
  for (const recorded::Account::Row& row : account.rows) {
    const auto same =
        std::ranges::find_if(rows, [&](const auto& other) { return other.stage == row.stage && other.law == row.law; });
    same == rows.end() ? rows.emplace_back(row).total : same->total += row.total;
  }
  std::stable_partition(rows.begin(), rows.end(), [](const auto& row) { return row.is_work; });
  Table table{{"Stage", "", "share", "worst error", "law"}};
  for (const recorded::Account::Row& row : rows) {
    const double share = row.total / (row.is_work ? account.recorded.back().work : account.recorded.back().bytes);
    // Work that grows with the ranks may be small here, and yet decide a large job.
    if (share >= least_listed_share || row.law.find("* ranks") != std::string::npos)
      table.push_back(
          {row.stage, row.is_work ? "work" : "bytes", percent_text(share), percent_text(row.error), row.law});
  }
  return "These laws give one rank's work and bytes at any size. px, py and pz are the sides of the grid of ranks,\n"
         "and cpu_ms is a millisecond of the recording computer. The error is the law's, on the recordings.\n" +
         table_text(table, "llrrl") + "\n";
}

std::string totals_text(const recorded::Import& made) {
  Table table{{"Ranks", "grid", "calls", "error", "bytes", "error", "compute", "error"}};
  for (std::size_t trace = 0; trace < made.grids.size(); ++trace) {
    const recorded::Account::Totals& was = made.account.recorded[trace];
    const recorded::Account::Totals& is = made.account.modelled[trace];
    const auto error = [](double modelled, double recorded) {
      return recorded > 0 ? change_text(modelled / recorded - 1) : "";
    };
    table.push_back({count_text(made.grids[trace].size()), shape_text(made.grids[trace].extents()),
                     count_text(was.calls), error(is.calls, was.calls), size_text(was.bytes),
                     error(is.bytes, was.bytes), time_text(was.work), error(is.work, was.work)});
  }
  return "Each recording has these totals. The error is how far the scenario is from them.\n" +
         table_text(table, "rlrrrrrr");
}

class ImportCommand final : public Command {
 public:
  Options options() override {
    return Options{
               {"RECORDING", "",
                "A folder of `record`, or an OTF2 trace. Several of different rank counts give a scenario that scales",
                &paths_, true},
               {"--platform", "PLATFORM", "The machine that the scenario names", &platform_},
               output_option(output_, "The scenario; by default it is printed")} +
           workers_.options();
  }

  Status run() override {
    std::vector<std::filesystem::path> inputs;
    resolve_platform(platform_, &inputs);
    for (const std::filesystem::path path : paths_) {
      inputs.push_back(path);
      if (std::filesystem::is_directory(path))
        inputs.insert(inputs.end(), std::filesystem::directory_iterator(path), {});
    }
    check_output(output_, inputs);
    std::vector<recorded::Trace> traces;
    for (const std::string& path : paths_) traces.push_back(recorded::read_trace(path));
    const recorded::Import made = recorded::import_traces(std::move(traces), platform_, workers_.runner());
    workers_.bar.clear();
    deliver(output_, scenario_text(made.scenario, folder_of(output_)));

    const int steps = made.scenario["schedule"]["steps"];
    std::string text =
        steps > 1
            ? fmt::format(
                  "The time loop has {} steps. A time per step includes its share of the set-up and the finish.\n\n",
                  count_text(steps))
            : "No time loop was found, so the run is one step.\n\n";
    text += (made.grids.size() > 1 ? laws_text(made.account) : "") + totals_text(made);
    for (const std::string& note : made.notes) text += "Note: " + note + "\n";
    if (made.grids.size() == 1)
      text += "The scenario holds for these ranks alone. To scale it, import recordings of three sizes together.\n";
    std::fputs((output_.empty() ? text : text + "Wrote " + output_ + "\n").c_str(), output_.empty() ? stderr : stdout);
    return done;
  }

 private:
  std::vector<std::string> paths_;
  std::string platform_ = "fat-tree";
  std::string output_;
  WorkerOptions workers_;
};

}  // namespace

std::unique_ptr<Command> make_import() { return std::make_unique<ImportCommand>(); }

}  // namespace overlapsim
