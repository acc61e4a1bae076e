#include "validation/validate.hpp"

#include <algorithm>

#include "bundle/bundle.hpp"
#include "cli/shared_options.hpp"
#include "validation/tables.hpp"

namespace overlapsim {
namespace {

std::string markdown(const Table& table, std::string_view sides) {
  std::string text;
  for (const auto& row : table) {
    text += "| " + joined(row, " | ") + " |\n";
    if (&row != table.data()) continue;
    for (const char side : sides) text += side == 'l' ? "|---" : "|--:";
    text += "|\n";
  }
  return text;
}

class Validate final : public Command {
 public:
  Options options() override {
    return Options{{"EXPERIMENT", "", "Bundled names or files; by default all that are bundled", &names_},
                   json_option(is_json_),
                   {"--rows", "", "Also print each predicted row of the machines' timings", &with_timings_},
                   {"--markdown", "", "Print the tables as Markdown", &is_markdown_}} +
           workers_.options();
  }

  Status run() override {
    std::vector<Experiment> experiments;
    for (const std::string& name : names_.empty() ? bundled_names("validation") : names_)
      experiments.push_back(load_experiment(name));
    Json report{{"rows", Json::array()}, {"fitted", Json::array()}};
    for (const Experiment& experiment : experiments) validate(experiment, workers_.runner(), report);
    workers_.bar.clear();
    const auto text = [&](const Table& table, std::string_view sides) {
      return (is_markdown_ ? markdown(table, sides) : table_text(table, std::string(sides))) + "\n";
    };
    is_json_ ? print_json(report)
             : print(text(figures_table(report, with_timings_), "lllrrrrl") + text(errors_table(report), "lrrrrrrr") +
                     gates_text(report));
    const Json& rows = report["rows"];
    return std::all_of(rows.begin(), rows.end(), [](const Json& row) { return row["ci"] == true; }) ? done
                                                                                                    : check_failed;
  }

 private:
  std::vector<std::string> names_;
  WorkerOptions workers_;
  bool is_json_ = false;
  bool is_markdown_ = false;
  bool with_timings_ = false;
};

}  // namespace

std::unique_ptr<Command> make_validate() { return std::make_unique<Validate>(); }

}  // namespace overlapsim
