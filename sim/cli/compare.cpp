#include "study/compare.hpp"

#include "base/limits.hpp"
#include "cli/shared_options.hpp"

namespace overlapsim {
namespace {

/// Two runs of one scenario agree to this, with shortcuts or without.
constexpr double rounding = 1e-6;

class Compare final : public Command {
 public:
  Options options() override {
    return Options{
               {"OLD", "", "A scenario, or a result saved by run --json", &old_, true},
               {"NEW", "", "A scenario or a result to compare with it", &new_, true},
               {"--max-slowdown", "PERCENT", "Exit with status 3 if NEW's step is slower by more, as in 2%", &limit_},
               {"--seeds", "N", "Noise seeds for each scenario", &seeds_},
               set_option(settings_, "Change each side that is a scenario"),
               json_option(is_json_)} +
           workers_.options() + workers_.method.engine_option();
  }

  Status run() override {
    if (!limit_.empty() && !limit_.ends_with('%')) refuse("--max-slowdown: write it with its percent sign, as in 2%");
    if (seeds_ > limits::sweep_points) refuse("--seeds: {} are past the limit of {}", seeds_, limits::sweep_points);
    const double limit = limit_.empty() ? unlimited : Value(Json(limit_), "--max-slowdown").number(-1, 1e6);
    Json comparison = compare(old_, new_, settings_, seeds_, workers_.runner());
    workers_.bar.clear();
    const bool passes = comparison["slowdown"] <= limit + rounding;
    comparison["pass"] = passes;
    if (is_json_) {
      print_json(comparison);
      return passes ? done : check_failed;
    }
    Table table{{"", "old", "new", "change"}};
    for (const Json& row : comparison["rows"]) {
      const auto cell = [&](const char* key, auto text) { return row[key].is_null() ? "" : text(row[key]); };
      table.push_back({(table.size() > 1 ? "  " : "") + printable(row["name"].get<std::string>()),
                       cell("old_s", time_text), cell("new_s", time_text), cell("change", change_text)});
    }
    print(table_text(table, "lr"));
    print_notes(comparison["notes"]);
    if (!limit_.empty()) {
      print(fmt::format("{}: the step changes by {}, and the limit is {}.\n", passes ? "Pass" : "FAIL",
                        change_text(comparison["slowdown"]), limit_));
    }
    return passes ? done : check_failed;
  }

 private:
  std::string old_;
  std::string new_;
  std::string limit_;
  Settings settings_;
  WorkerOptions workers_;
  int seeds_ = 5;
  bool is_json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_compare() { return std::make_unique<Compare>(); }

}  // namespace overlapsim
