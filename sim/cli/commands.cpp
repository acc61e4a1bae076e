#include "cli/command.hpp"

namespace overlapsim {

std::unique_ptr<Command> make_run();
std::unique_ptr<Command> make_sweep();
std::unique_ptr<Command> make_explain();
std::unique_ptr<Command> make_advise();
std::unique_ptr<Command> make_compare();
std::unique_ptr<Command> make_report();
std::unique_ptr<Command> make_record();
std::unique_ptr<Command> make_import();
std::unique_ptr<Command> make_fit();
std::unique_ptr<Command> make_probe();
std::unique_ptr<Command> make_calibrate();
std::unique_ptr<Command> make_validate();
std::unique_ptr<Command> make_init();
std::unique_ptr<Command> make_list();
std::unique_ptr<Command> make_describe();
std::unique_ptr<Command> make_schema();
std::unique_ptr<Command> make_emit();
std::unique_ptr<Command> make_map();

const std::vector<CommandKind>& command_kinds() {
  static const std::vector<CommandKind> kinds{
      {"run", "Simulate one scenario", "run gkv-k --set schedule.overlap=partial --timeline", make_run},
      {"sweep", "Simulate a scenario, or a mix of them, over a range of settings",
       "sweep gkv-k --vary job.nodes=2048..16384*2 --vary schedule.overlap=none,integrated", make_sweep},
      {"explain", "Say where a scenario's time goes, and what faster parts or overlap would gain", "explain gkv-fx10",
       make_explain},
      {"advise", "Search for a faster way to run a scenario on the same nodes", "advise fft-k", make_advise},
      {"compare", "Set two scenarios or saved results side by side, and fail on a slowdown",
       "compare old.json new.json --max-slowdown 2%", make_compare},
      {"report", "Write a run or a sweep as one HTML page", "report gkv-fx10 -o gkv.html", make_report},
      {"record", "Run the MPI program whose command follows --, and record its calls",
       "record -o run16 -- mpirun -np 16 ./app", make_record},
      {"import", "Make a scenario of recordings, or of an OTF2 trace", "import run8 run16 run32 -o app.json",
       make_import},
      {"fit", "Fit a scenario's parameters to measured times",
       "fit mine.json times.csv --free schedule.efficiency -o fitted.json", make_fit},
      {"probe", "Write a program and a batch script that measure your machine", "probe -o probe", make_probe},
      {"calibrate", "Make a platform from the output of the probe, or of OSU's or Intel's benchmarks",
       "calibrate --base fat-tree latency.txt bw.txt alltoall.txt@64/2 -o ours.json", make_calibrate},
      {"validate", "Predict published measurements, and check that each error is within its limit", "validate fugaku",
       make_validate},
      {"init", "Write a commented scenario to start from", "init mine.json --from cg", make_init},
      {"list", "List the bundled platforms, schedules and examples", "list platforms", make_list},
      {"describe", "Show the keys of a schedule, or all the figures of a platform", "describe stencil", make_describe},
      {"schema", "Print a JSON Schema for editors", "schema scenario -o scenario.schema.json", make_schema},
      {"emit", "Write a schedule as an editable graph, an MPI program, Graphviz or GOAL",
       "emit halo-thread-fx10 --format dot", make_emit},
      {"map", "Write a scenario's placement as a rank-map file", "map gkv-k --format fujitsu -o rankmap.txt",
       make_map}};
  return kinds;
}

}  // namespace overlapsim
