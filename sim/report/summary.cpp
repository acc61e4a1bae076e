#include "report/summary.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/grid.hpp"
#include "base/names.hpp"
#include "input/units.hpp"
#include "report/table.hpp"

namespace overlapsim {
namespace {

constexpr std::size_t most_stages = 30;
constexpr std::size_t most_links = 3;

std::string counted(const Json& count, const char* thing) {
  return fmt::format("{} {}{}", count_text(count), thing, count == 1 ? "" : "s");
}

std::string parts_text(const Json& result) {
  const double steps = result["steps"];
  const double whole = result["time_s"];
  Table table{{"Time per step", time_text(whole / steps)}};
  const auto add = [&](const char* label, double time, const char* meaning) {
    table.push_back({label, time_text(time / steps), whole > 0 ? percent_text(time / whole) : "", meaning});
  };
  const bool has_gpus = result.contains("gpus");
  add("  compute", result["compute_s"], has_gpus ? "a kernel or a loop runs" : "a thread computes");
  const double imbalance = result.value("imbalance_s", 0.0);
  add("  exposed communication", result["exposed_s"].get<double>() - imbalance, "the whole rank waits for messages");
  if (imbalance > 0)
    add("  load imbalance", imbalance, "it waits for ranks that are late, which no network can remove");
  add("  communication thread", result["communication_thread_s"], "a thread communicates while others compute");
  add(has_gpus ? "  idle" : "  idle threads", result["idle_s"],
      has_gpus ? "the GPU waits for a launch, or the host for a sync" : "a thread has nothing to do");
  if (result.contains("hidden_s"))
    add("Hidden communication", result["hidden_s"], "it goes on behind compute, and costs no time");
  if (result["waiting_for_call_s"] > 0) {
    add("Waiting for an MPI call", result["waiting_for_call_s"],
        "messages could not move: call MPI_Test, or use a progress thread");
  }
  if (result["flops"] > 0) {
    table.push_back({"Speed", quantity_text(result["flops_per_s"], Dimension::speed),
                     percent_text(result["share_of_peak"]), "of peak"});
  }
  return table_text(table, "lrrl");
}

std::string stages_text(const Json& result) {
  std::vector<const Json*> stages;
  for (const Json& stage : result["tasks"]) stages.push_back(&stage);
  if (stages.size() > most_stages) {
    std::stable_sort(stages.begin(), stages.end(),
                     [](const Json* one, const Json* other) { return (*one)["time_s"] > (*other)["time_s"]; });
    stages.resize(most_stages);
  }
  Table table{{"Stage", "Per step", "Largest message", ""}};
  for (const Json* stage : stages) {
    const double bytes = (*stage)["message_bytes"];
    std::vector<std::string> words;
    if (stage->contains("meaning")) words.push_back(stage->at("meaning"));
    if (stage->contains("algorithm")) words.push_back("algorithm: " + stage->value("algorithm", ""));
    table.push_back({printable((*stage)["name"].get<std::string>()), time_text((*stage)["time_per_step_s"]),
                     bytes > 0 ? size_text(bytes) : "", joined(words, "; ")});
  }
  const std::size_t more = result["tasks"].size() - stages.size();
  return table_text(table, "lrrl") + (more > 0 ? fmt::format("and {} shorter stages: see --json\n", more) : "");
}

std::string trust_text(const Json& result) {
  if (result.contains("rests_on_estimate")) {
    return fmt::format(
        "\nMost of this time follows from {}, which the platform only estimates. `calibrate` or `fit` can do better.\n",
        result["rests_on_estimate"].get<std::string>());
  }
  if (!result.contains("interval_s")) return "";
  const std::string remedy = result.value("measure_next", "");
  return fmt::format("\nThe true time per step should lie between {} and {}, 8 times in 10.\n{}",
                     time_text(result["interval_s"][0]), time_text(result["interval_s"][1]),
                     remedy.empty() ? "" : "To narrow that most, measure " + printable(remedy) + ".\n");
}

std::string allocation_text(const Json& result) {
  if (!result.contains("allocation") || result["allocation"]["switches"] == 1) return "";
  const Json& allocation = result["allocation"];
  return fmt::format(
      "The job is on {} switches. On average, other jobs hold {} of their nodes and {} of the links between them{}.\n",
      count_text(allocation["switches"]), percent_text(allocation["scatter"]),
      percent_text(allocation["background_load"]),
      allocation.contains("seed") ? fmt::format(" (drawn with seed {})", allocation["seed"].get<int>()) : "");
}

std::string traffic_text(const Json& result) {
  const Json& traffic = result["traffic"];
  if (traffic["messages"] == 0) return "";
  const double steps = result["steps"];
  std::string text = fmt::format("\nA step sends {} messages and {}, over {:.3g} hops on average.\n",
                                 count_text(traffic["messages"].get<double>() / steps),
                                 size_text(traffic["bytes"].get<double>() / steps), traffic["mean_hops"].get<double>());
  if (traffic["rank_bytes_per_s"] > 0 && result.value("hidden_s", 1.0) == 0) {
    text += fmt::format("A rank sends {} while it is in MPI.\n",
                        quantity_text(traffic["rank_bytes_per_s"], Dimension::bandwidth));
  }
  if (result.contains("transpose_bounds")) {
    double simulated = 0;
    for (const Json& stage : result["tasks"])
      simulated += stage["kind"] == "communication" ? stage["time_per_step_s"].get<double>() : 0;
    text += fmt::format(
        "The transposes take {}. If each rank had a link to itself, Aoki et al.'s formulas would give {} to {}.\n",
        time_text(simulated), time_text(result["transpose_bounds"]["lower_s"]),
        time_text(result["transpose_bounds"]["upper_s"]));
  }
  Table links;
  for (const Json& link : result["links"]) {
    if (links.size() < most_links)
      links.push_back({links.empty() ? "Busiest links" : "", percent_text(link["use"]) + " used", link["name"]});
  }
  return text + allocation_text(result) + table_text(links, "lrl");
}

std::string shortcuts_text(const Json& result) {
  const Json& simulated = result["simulated"];
  std::vector<std::string> savings;
  for (const auto& [key, thing] : {std::pair{"ranks", "rank"}, {"steps", "step"}}) {
    if (simulated[key] != result[key])
      savings.push_back(fmt::format("{} stood for all {}", counted(simulated[key], thing), count_text(result[key])));
  }
  if (savings.empty() || result["approximate"] == true) return "";
  return fmt::format("As the job is regular, {}. That changes nothing in the result.\n", joined(savings, ", and "));
}

}  // namespace

std::string heading_text(const Json& result) {
  const Json& schedule = result["schedule"];
  std::vector<std::string> choices;
  for (const auto& fact : schedule.items()) {
    if (!fact.value().is_string() || fact.key() == "kind" || fact.key() == "split") continue;
    choices.push_back(fmt::format("{}: {}", fact.key(), fact.value().get<std::string>()));
  }
  const std::string split = schedule["split"];
  const Shape block = result["shape"];
  return table_text(
      {{"Schedule", schedule["kind"].get<std::string>() + (choices.empty() ? "" : " (" + joined(choices, "; ") + ")")},
       {"Job", fmt::format("{} of {}{}", counted(result["ranks"], "rank"), counted(result["threads"], "thread"),
                           split.find('x') == split.npos ? "" : ", in a grid of " + split)},
       {"Machine", fmt::format("{}{} of {}{}", result.contains("gpus") ? counted(result["gpus"], "GPU") + " on " : "",
                               counted(result["nodes"], "node"), printable(result["platform"].get<std::string>()),
                               block.size() > 1 ? ", in a block of " + shape_text(block) : "")},
       {"Placement", printable(result["mapping"].get<std::string>())}},
      "ll");
}

std::string summary_text(const Json& result) {
  std::string text = heading_text(result) + "\n" + parts_text(result) + trust_text(result) + "\n" +
                     stages_text(result) + traffic_text(result);
  text += fmt::format("\nThe whole run of {} takes {}{}.\n", counted(result["steps"], "step"),
                      time_text(result["time_s"]), result.contains("engine") ? ", as SMPI simulates it" : "");
  text += shortcuts_text(result);
  for (const Json& note : result["notes"]) text += "Note: " + note.get<std::string>() + "\n";
  return text;
}

}  // namespace overlapsim
