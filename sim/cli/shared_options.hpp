#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "cli/terminal.hpp"
#include "replay/accounting/recorder.hpp"
#include "report/table.hpp"
#include "study/sweep.hpp"

namespace overlapsim {

using Options = std::vector<Option>;

Options operator+(Options first, const Options& more);

Option json_option(bool& target);
Option output_option(std::string& target, const std::string& help, bool is_required = false);
Option set_option(Settings& target, const std::string& help =
                                        "Change one key of the scenario, as in job.nodes=64; null leaves the key out");

/// The folder that an output file is in; the working folder for standard output.
std::filesystem::path folder_of(const std::string& output);

struct ScenarioOptions {
  std::string name;
  Settings settings;

  Options options();
  Scenario load() const { return with_settings(load_scenario(name), settings); }
  /// Refuses an output that cannot be written, or that the scenario reads.
  void check_output_file(const std::string& output, std::vector<std::filesystem::path> inputs = {}) const;
};

struct MethodOptions {
  bool no_shortcuts = false;
  bool exact = false;
  bool approximate = false;
  std::string engine = "overlapsim";

  Options options();
  /// For the commands that SMPI can serve.
  Options engine_option();
  Method method() const;
};

struct WorkerOptions {
  int jobs = 0;
  MethodOptions method;
  ProgressBar bar;

  Options options();
  Runner runner();
};

struct SweepOptions {
  Axes axes;
  int seeds = 1;

  Options options();
  Sweep sweep(const ScenarioOptions& scenario) const {
    return {load_scenario(scenario.name), scenario.settings, axes, seeds};
  }
};

struct TraceOptions {
  std::string ranks;
  int steps = 2;

  Options options();
  Recording recording(const Graph& graph) const;
};

}  // namespace overlapsim
