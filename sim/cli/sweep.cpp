#include "cli/shared_options.hpp"

namespace overlapsim {
namespace {

class SweepCommand final : public Command {
 public:
  Options options() override {
    return scenario_.options() + sweep_.options() +
           Options{output_option(output_, "Also save it as CSV. The same command resumes an interrupted sweep"),
                   {"--csv", "", "Print CSV with every column", &is_csv_}, json_option(is_json_)} +
           workers_.options();
  }

  Status run() override {
    if (is_csv_ && is_json_) refuse("give --csv or --json, not both");
    scenario_.check_output_file(output_);
    const bool is_device = std::filesystem::exists(output_) && !std::filesystem::is_regular_file(output_);
    Journal journal(output_.empty() || is_device ? "" : output_ + ".partial");
    const Json result = run_sweep(sweep_.sweep(scenario_), workers_.workers(), journal);
    workers_.bar.clear();
    if (!output_.empty()) write_file(output_, table_csv(full_table(result)));
    journal.discard();
    if (is_json_) {
      print_json(result);
    } else if (is_csv_) {
      print(table_csv(full_table(result)));
    } else {
      const Table table = short_table(result);
      std::string sides = std::string(result["varied"].size(), 'l').append(table[0].size() - result["varied"].size(), 'r');
      if (table[0].back() == "remark") sides.back() = 'l';
      print(table_text(table, sides));
    }
    return done;
  }

 private:
  ScenarioOptions scenario_;
  SweepOptions sweep_;
  WorkerOptions workers_;
  std::string output_;
  bool is_csv_ = false;
  bool is_json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_sweep() { return std::make_unique<SweepCommand>(); }

}  // namespace overlapsim
