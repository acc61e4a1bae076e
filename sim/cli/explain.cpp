#include "study/explain.hpp"

#include "cli/shared_options.hpp"
#include "report/summary.hpp"

namespace overlapsim {
namespace {

constexpr std::size_t most_stages = 15;

std::string explanation_text(const Json& answer) {
  const double step = answer["result"]["time_per_step_s"];
  Table path{{"Critical path", "per step", "share", ""}};
  for (const Json& row : answer["critical_path"]) {
    if (path.size() > most_stages) break;
    path.push_back({"  " + printable(row["stage"].get<std::string>()), time_text(row["time_per_step_s"]),
                    percent_text(row["share"]), row["kind"]});
  }
  const auto gain = [&](double time) { return time > 0 ? fmt::format("{:.2f}", step / time) : ""; };
  Table what_if{{"What if", "per step", "gain"}};
  for (const Json& row : answer["what_if"]) {
    what_if.push_back(
        {"  " + row["change"].get<std::string>(), time_text(row["time_per_step_s"]), gain(row["time_per_step_s"])});
  }
  const Json& bounds = answer["bounds"];
  Table overlap{{"At best, if", "per step", "gain"}};
  for (const auto& [key, label] : {std::pair{"free_network_s", "  messages cost nothing, which no overlap can beat"},
                                   {"without_thread_s", "  the hardware moves them during the compute"},
                                   {"with_thread_s", "  one thread moves them while the others compute"},
                                   {"pipeline_s", "  the same, but the pipeline must fill and drain"}}) {
    const bool lacks_thread = std::string_view(key) == "with_thread_s" && answer["result"]["threads"] == 1;
    if (bounds.contains(key) && !lacks_thread) overlap.push_back({label, time_text(bounds[key]), gain(bounds[key])});
  }
  Table by_stage{{"At best, with overlap around", "per step", "gain"}};
  for (const Json& row : answer["overlap"])
    by_stage.push_back({"  " + printable(row["stage"].get<std::string>()), time_text(row["time_per_step_s"]),
                        gain(row["time_per_step_s"])});
  const Json& result = answer["result"];
  std::string times = fmt::format(
      "A step takes {}. Its compute alone would take {} on the mean thread, and its communication alone {}.\n",
      time_text(step), time_text(bounds["compute_s"]), time_text(bounds["communication_s"]));
  if (result.value("imbalance_s", 0.0) > 0) {
    times += fmt::format(
        "The mean rank waits {} a step for ranks that are late. No network can remove that load imbalance.\n",
        time_text(result["imbalance_s"].get<double>() / result["steps"].get<double>()));
  }
  times += "The critical path is the chain of tasks that sets the time. A gain is today's time over the new one.\n";
  std::vector<std::string> parts{heading_text(result), times, table_text(path, "lrrl"), table_text(what_if, "lr"),
                                 table_text(overlap, "lr")};
  if (by_stage.size() > 1) parts.push_back(table_text(by_stage, "lr"));
  return joined(parts, "\n");
}

class Explain final : public Command {
 public:
  Options options() override { return scenario_.options() + Options{json_option(is_json_)} + workers_.options(); }

  Status run() override {
    const Json answer = explain(scenario_.load(), workers_.runner());
    workers_.bar.clear();
    if (is_json_) {
      print_json(answer);
    } else {
      print(explanation_text(answer));
      print_notes(answer["result"]["notes"]);
    }
    return done;
  }

 private:
  ScenarioOptions scenario_;
  WorkerOptions workers_;
  bool is_json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_explain() { return std::make_unique<Explain>(); }

}  // namespace overlapsim
