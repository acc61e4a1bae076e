// The commands that write a scenario in another form: emit and map.

#include <cstdio>

#include "cli/shared_options.hpp"
#include "machine/rank_map.hpp"
#include "report/graph_writers.hpp"
#include "scenario/emit.hpp"
#include "scenario/simulation.hpp"

namespace overlapsim {
namespace {

class Emit final : public Command {
 public:
  Options options() override {
    return scenario_.options() + Options{{"--format", "FORMAT", "graph, dot, goal or mpi", &format_},
                                         output_option(output_, "Where to write it")};
  }

  Status run() override {
    enum Format { graph, dot, goal, mpi };
    const Format format =
        Value(Json(format_), "--format")
            .choice<Format>({{"graph", graph}, {"dot", dot}, {"graphviz", dot}, {"goal", goal}, {"mpi", mpi}});
    scenario_.check_output_file(output_);
    if (format == graph) {
      deliver(output_, scenario_text(emit_scenario(scenario_.load()), folder_of(output_)));
    } else if (format == dot) {
      deliver(output_, graph_dot(prepare(scenario_.load()).schedule.graph));
    } else if (format == mpi) {
      const MpiProgram program = emit_mpi_program(scenario_.load());
      deliver(output_, program.source);
      for (const std::string& note : program.notes) fmt::print(stderr, "Note: {}\n", note);
    } else {
      const GoalExport file = graph_goal(prepare(scenario_.load()).setup());
      deliver(output_, file.text);
      if (file.may_queue_sends) {
        std::fputs(
            "Note: GOAL has 256 NICs a rank, so some sends share one. If more than that are under way at once, the "
            "file replays to another time.\n",
            stderr);
      }
    }
    return done;
  }

 private:
  ScenarioOptions scenario_;
  std::string format_ = "graph";
  std::string output_;
};

class Map final : public Command {
 public:
  Options options() override {
    return scenario_.options() +
           Options{{"--format", "FORMAT", "fujitsu, blue-gene, slurm, hostfile or cray", &format_, true},
                   {"--hosts", "FILE", "slurm: the job's host names, one a line", &hosts_},
                   output_option(output_, "Where to write it")};
  }

  Status run() override {
    const MapFormat format = Value(Json(format_), "--format").choice(map_format_names);
    scenario_.check_output_file(output_, {hosts_});
    const Simulation simulation = prepare(scenario_.load());
    const std::filesystem::path hosts = hosts_.empty() ? simulation.job.mapping.hosts : std::filesystem::path(hosts_);
    deliver(output_, write_rank_map(simulation.placement, format,
                                    hosts.empty() ? std::vector<std::string>() : read_hosts(hosts)));
    return done;
  }

 private:
  ScenarioOptions scenario_;
  std::string format_;
  std::string hosts_;
  std::string output_;
};

}  // namespace

std::unique_ptr<Command> make_emit() { return std::make_unique<Emit>(); }
std::unique_ptr<Command> make_map() { return std::make_unique<Map>(); }

}  // namespace overlapsim
