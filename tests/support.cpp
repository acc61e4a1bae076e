#include "support.hpp"

#include <unistd.h>

#include <fstream>

#include "scenario/simulation.hpp"

namespace overlapsim::testing {

Scenario on_plain_machine(const std::string& schedule, const Settings& settings) {
  const std::string text = R"({"platform": {"node": {"cores": 8, "core_speed": "1 Gflop/s"},
      "network": {"topology": "crossbar", "nodes": 64, "link_bandwidth": "1 GB/s"}, "mpi": {"latency": "2 us"}},
      "schedule": )" + schedule +
                           "}";
  Scenario scenario{parse_json(text, "test"), "test"};
  for (const std::string& setting : settings) {
    if (setting.starts_with("platform.network.topology")) scenario.document["platform"]["network"].erase("nodes");
  }
  return with_settings(scenario, settings);
}

Scenario graph(const std::string& ranks, const std::string& tasks, const Settings& settings) {
  return on_plain_machine(fmt::format(R"({{"kind": "graph", "ranks": {}, "tasks": [{}]}})", ranks, tasks), settings);
}

Json in_own_process(const std::function<Json()>& work) {
  return Workers().run_all(1, [&](int /*piece*/) { return work(); }).front();
}

Json run(const Scenario& scenario, const ReplayOptions& options) {
  return in_own_process([&] { return simulate(prepare(scenario), options); });
}

double time_of(const Scenario& scenario) { return run(scenario)["time_s"]; }

const Json& stage(const Json& result, const std::string& name) {
  for (const Json& row : result["tasks"]) {
    if (row["name"] == name) return row;
  }
  throw std::out_of_range("no stage " + name);
}

std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

std::string refusal(const Scenario& scenario) {
  return refusal([&] { run(scenario); });
}

TemporaryFile::TemporaryFile(const std::string& name, const std::string& text)
    : path_(std::filesystem::temp_directory_path() / fmt::format("overlapsim-{}-{}", getpid(), name)) {
  std::ofstream(path_, std::ios::binary) << text;
}

}  // namespace overlapsim::testing
