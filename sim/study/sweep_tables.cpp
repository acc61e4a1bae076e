#include "study/sweep_tables.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "study/mix.hpp"
#include "study/sweep_ratios.hpp"

namespace overlapsim {
namespace {

std::string plain_text(const Json& value) { return value.is_string() ? value.get<std::string>() : json_text(value); }
std::string ratio_text(double ratio) { return fmt::format("{:.2f}", ratio); }
std::string hours_text(double hours) { return fmt::format("{:.3g}", hours); }

std::set<Json> values_in(const Json& sweep, const std::string& key) {
  std::set<Json> values;
  for (const Json& row : sweep["rows"]) {
    if (row.contains(key)) values.insert(row[key]);
  }
  return values;
}

class ShortTableMaker {
 public:
  explicit ShortTableMaker(const Json& sweep) : sweep_(sweep) {
    table.cells.resize(sweep["rows"].size() + 1);
    for (std::size_t index = 0; index < sweep["varied"].size(); ++index) {
      const std::string path = sweep["varied"][index];
      add(sweep["titles"][index], 'l', [&](const Json& row) { return printable(plain_text(row[path])); });
    }
    if (sweep.contains("scenarios")) {
      add_mix();
    } else {
      add_times();
      add_ratios();
      add_parts();
    }
    add_verdicts();
    add_remarks();
  }

  ShortTable table;

 private:
  /// A column that is empty throughout is left out. Returns whether it is there.
  bool add(const std::string& title, char side, const std::function<std::string(const Json&)>& cell_of) {
    std::vector<std::string> column{printable(title)};
    for (const Json& row : sweep_["rows"]) column.push_back(without_controls(cell_of(row)));
    if (std::all_of(column.begin() + 1, column.end(), std::mem_fn(&std::string::empty))) return false;
    for (std::size_t line = 0; line < column.size(); ++line) table.cells[line].push_back(column[line]);
    table.sides += side;
    return true;
  }

  bool add_numbers(const std::string& title, const std::string& key, std::string (*text)(double)) {
    return add(title, 'r', [&](const Json& row) { return row.contains(key) ? text(row[key]) : ""; });
  }

  void say(std::string sentence) { table.caption.push_back(std::move(sentence)); }

  std::size_t first_path_on(const Json& axis) const {
    const Json& axes = sweep_["axes"];
    return std::find(axes.begin(), axes.end(), axis) - axes.begin();
  }

  const Json& labels_of_baseline(const char* ratio) const {
    const Json& rows = sweep_["rows"];
    const auto is_baseline = [&](const Json& row) { return row.value(ratio, 0.0) == 1; };
    return sweep_["labels"].at(std::find_if(rows.begin(), rows.end(), is_baseline) - rows.begin());
  }

  void add_times() {
    add_numbers("cores", "cores", count_text);
    add_numbers("GPUs", "gpus", count_text);
    add_numbers("per step", "time_per_step_s", time_text);
    if (add_numbers("low", "low_s", time_text) && add_numbers("high", "high_s", time_text))
      say("The true time per step should lie between low and high, 8 times in 10.");
    if (add_numbers("spread", "spread_s", time_text)) say("The spread is the standard deviation over the seeds.");
  }

  void add_ratios() {
    const std::set<Json> kinds = values_in(sweep_, "scaling");
    if (kinds.size() > 1) add("scaling", 'l', [](const Json& row) { return row.value("scaling", ""); });
    if (kinds.contains("strong")) say("Strong scaling: more nodes share the same problem.");
    if (kinds.contains("weak")) say("Weak scaling: the problem grows with the nodes, and the speed-up counts that.");
    const bool has_speedup = add_numbers("speed-up", "speedup", ratio_text);
    if (add_numbers("efficiency", "efficiency", percent_text)) {
      say(fmt::format(R"(The speed-up is over the run "{}".)", printable(joined(labels_of_baseline("speedup")))));
      say("The efficiency is the share of perfect scaling that a variant keeps from its own smallest run.");
      if (*values_in(sweep_, "efficiency").rbegin() > 1 + tie_share)
        say("It can pass 100% where a rank's data come to fit a cache, or another split or algorithm is chosen.");
    }
    if (add_numbers("gain", "gain", ratio_text) || (has_speedup && kinds.empty())) {
      const Json& labels = labels_of_baseline(kinds.empty() ? "speedup" : "gain");
      say(fmt::format(R"(The {} is over the variant "{}".)", kinds.empty() ? "speed-up" : "gain",
                      printable(labels[first_path_on(sweep_["compared_axis"])].get<std::string>())));
    }
    if (values_in(sweep_, "steps").size() > 1 && values_in(sweep_, "schedule.steps").empty())
      add_numbers("steps", "steps", count_text);
    add_numbers("node-hours", "node_hours", hours_text);
  }

  /// A part that is zero throughout is left out.
  bool add_part(const std::string& title, const std::function<double(const Json&)>& time_of) {
    const Json& rows = sweep_["rows"];
    if (std::all_of(rows.begin(), rows.end(), [&](const Json& row) { return time_text(time_of(row)) == time_text(0); }))
      return false;
    return add(title, 'r', [&](const Json& row) { return row.contains("reason") ? "" : time_text(time_of(row)); });
  }

  void add_parts() {
    std::vector<std::string> titles;
    std::vector<std::string> meanings;
    struct Part {
      const char* title;
      const char* key;
      const char* meaning;
    };
    for (const Part& part :
         {Part{"compute", "compute_s", nullptr},
          {"exposed", "exposed_s", "Exposed is communication for which the whole rank waits."},
          {"imbalance", "imbalance_s", "Imbalance is waiting for ranks that are late."},
          {"MPI thread", "communication_thread_s", "MPI thread is one thread communicating while others compute."},
          {"idle", "idle_s", nullptr}}) {
      const bool holds_imbalance = std::string_view(part.key) == "exposed_s";
      const auto time_of = [&](const Json& row) {
        return row.value(part.key, 0.0) - (holds_imbalance ? row.value("imbalance_s", 0.0) : 0);
      };
      if (!add_part(part.title, time_of)) continue;
      titles.emplace_back(part.title);
      if (part.meaning != nullptr) meanings.emplace_back(part.meaning);
    }
    if (titles.size() > 1) say(fmt::format("The time per step is {}, on the mean thread.", joined(titles, " + ")));
    for (const std::string& meaning : meanings) say(meaning);
    if (add_part("hidden", [](const Json& row) { return row.value("hidden_s", 0.0); }))
      say("Hidden is communication that went on behind compute, and is no part of that sum.");
  }

  void add_mix() {
    std::vector<std::string> shares;
    for (const Json& scenario : sweep_["scenarios"]) {
      const std::string name = scenario["name"];
      add_numbers(name, mix_column(name, "time_per_step_s"), time_text);
      shares.push_back(fmt::format("{} for {}", percent_text(scenario["weight"]), printable(name)));
    }
    add_numbers("gain", "gain", ratio_text);
    say("Each scenario's column is its time per step.");
    say("The gain is how many times more of these jobs the machine gets through than in the first row that runs.");
    say(fmt::format("There they share its node-hours as {}.", joined(shares)));
  }

  void add_verdicts() {
    add("verdict", 'l', [](const Json& row) {
      return row.value("verdict", "") +
             (row.contains("overtakes") ? ": crossover from " + row.value("overtakes", "") : "");
    });
    if (!values_in(sweep_, "overtakes").empty()) {
      const Json& title =
          sweep_["titles"][first_path_on(sweep_["scaling_axis"].is_null() ? Json(0) : sweep_["scaling_axis"])];
      say(fmt::format("At a crossover, the fastest variant changes with the {}.", printable(title.get<std::string>())));
    }
    if (values_in(sweep_, "verdict").contains("tie")) {
      say(fmt::format("A tie is within {} of the best{}.", percent_text(tie_share),
                      values_in(sweep_, "spread_s").empty() ? "" : ", or within the spread"));
    }
  }

  /// Notes are long, and many runs have the same. So they go below the table.
  void add_remarks() {
    std::map<std::string, std::size_t> numbers;
    add("remark", 'l', [&](const Json& row) {
      if (row.contains("reason") || !row.contains("note")) return row.value("reason", "");
      const auto [entry, is_new] = numbers.try_emplace(row["note"], numbers.size() + 1);
      if (is_new) say(fmt::format("Note {}: {}", entry->second, without_controls(entry->first)));
      return fmt::format("note {}", entry->second);
    });
  }

  const Json& sweep_;
};

}  // namespace

Table full_table(const Json& sweep) {
  std::vector<std::string> columns = sweep["varied"];
  std::set<std::string> seen(columns.begin(), columns.end());
  seen.insert({"note", "reason"});
  for (const bool takes_stages : {false, true}) {
    for (const Json& row : sweep["rows"]) {
      for (const auto& cell : row.items()) {
        if (cell.key().starts_with("stage.") == takes_stages && seen.insert(cell.key()).second)
          columns.push_back(cell.key());
      }
    }
  }
  columns.insert(columns.end(), {"note", "reason"});
  Table table{columns};
  for (const Json& row : sweep["rows"]) {
    auto& cells = table.emplace_back();
    for (const std::string& column : columns) cells.push_back(row.contains(column) ? plain_text(row[column]) : "");
  }
  return table;
}

ShortTable short_table(const Json& sweep) { return ShortTableMaker(sweep).table; }

}  // namespace overlapsim
