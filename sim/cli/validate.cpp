#include "validation/validate.hpp"

#include <algorithm>

#include "bundle/bundle.hpp"
#include "cli/shared_options.hpp"

namespace overlapsim {
namespace {

std::string markdown(const Table& table) {
  std::string text;
  for (const auto& row : table) {
    text += "| " + joined(row, " | ") + " |\n";
    if (&row == table.data()) text += "|---|---|---|--:|--:|--:|--:|---|\n";
  }
  return text;
}

class Validate final : public Command {
 public:
  Options options() override {
    return Options{{"EXPERIMENT", "", "Bundled names or files; by default all that are bundled", &names_},
                   json_option(is_json_),
                   {"--markdown", "", "Print the table as Markdown", &is_markdown_}} +
           workers_.options();
  }

  Status run() override {
    std::vector<Experiment> experiments;
    for (const std::string& name : names_.empty() ? bundled_names("validation") : names_)
      experiments.push_back(load_experiment(name));
    Json report{{"rows", Json::array()}, {"fitted", Json::array()}};
    for (const Experiment& experiment : experiments) validate(experiment, workers_.runner(), report);
    workers_.bar.clear();
    const Table table = validation_table(report);
    is_json_
        ? print_json(report)
        : print((is_markdown_ ? markdown(table) : table_text(table, "lllrrrrl")) + "\n" + validation_summary(report));
    const Json& rows = report["rows"];
    return std::all_of(rows.begin(), rows.end(), [](const Json& row) { return row["ci"] == true; }) ? done
                                                                                                    : check_failed;
  }

 private:
  std::vector<std::string> names_;
  WorkerOptions workers_;
  bool is_json_ = false;
  bool is_markdown_ = false;
};

}  // namespace

std::unique_ptr<Command> make_validate() { return std::make_unique<Validate>(); }

}  // namespace overlapsim
