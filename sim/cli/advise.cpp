#include "study/advise.hpp"

#include "cli/shared_options.hpp"
#include "report/summary.hpp"

namespace overlapsim {
namespace {

std::string changes_text(const Json& row) {
  std::vector<std::string> changes;
  for (const std::string text : row["changes"]) changes.push_back(text.substr(text.find('.') + 1));
  return row["settings"].empty() ? "as written" : printable(joined(changes, " "));
}

class Advise final : public Command {
 public:
  Options options() override {
    return scenario_.options() +
           Options{{"--top", "N", "How many ways to show", &shown_},
                   {"--time-limit", "SECONDS", "Pass over a way that takes longer to simulate", &cpu_seconds_},
                   json_option(is_json_)} +
           workers_.options();
  }

  Status run() override {
    Runner runner = workers_.runner();
    runner.cpu_seconds = cpu_seconds_;
    const Json advice = advise(scenario_.load(), runner, shown_);
    workers_.bar.clear();
    is_json_ ? print_json(advice) : print(advice_text(advice));
    return done;
  }

 private:
  std::string advice_text(const Json& advice) const {
    Table table{{"per step", "gain", "ranks per node x threads", "split", "changes"}};
    for (const Json& row : advice["rows"]) {
      table.push_back({time_text(row["time_per_step_s"]), fmt::format("{:.2f}", row["gain"].get<double>()),
                       fmt::format("{} x {}", row["ranks_per_node"].get<int>(), row["threads"].get<int>()),
                       row["split"], changes_text(row)});
    }
    std::string text =
        fmt::format("{}\nAs written, a step takes {}. These are the fastest of the {} ways that were tried:\n\n{}",
                    heading_text(advice["as_written"]), time_text(advice["as_written"]["time_per_step_s"]),
                    advice["tried"].get<int>(), table_text(table, "rrrll"));
    if (advice["too_slow"] > 0) {
      text += fmt::format("\nNote: {} took over {} s to simulate, and were passed over: raise --time-limit.\n",
                          advice["too_slow"].get<int>(), cpu_seconds_);
    }
    if (advice["too_dear"] > 0) {
      text += fmt::format(
          "\nNote: {} would take far longer to simulate than the others, and were passed over: --exact tries them.\n",
          advice["too_dear"].get<int>());
    }
    if (advice["other_problems"] > 0) {
      text += fmt::format(
          "\nNote: {} with other counts of ranks were passed over, since the graph's total work changes with its "
          "ranks. "
          "To have them tried, write each cost as a share of the whole, as in \"8 s / ranks\".\n",
          advice["other_problems"].get<int>());
    }
    const Settings best = advice["rows"][0]["settings"];
    if (best.empty()) return text;
    text += "\nTo run the best:\n  overlapsim run " + shell_word(scenario_.name);
    for (const std::string& setting : overlaid(scenario_.settings, best)) text += " --set " + shell_word(setting);
    return text + "\n";
  }

  ScenarioOptions scenario_;
  WorkerOptions workers_;
  int shown_ = 8;
  int cpu_seconds_ = 20;
  bool is_json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_advise() { return std::make_unique<Advise>(); }

}  // namespace overlapsim
