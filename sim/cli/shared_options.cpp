#include "cli/shared_options.hpp"

#include <algorithm>

#include "base/limits.hpp"
#include "scenario/simulation.hpp"

namespace overlapsim {

Options operator+(Options first, const Options& more) {
  first.insert(first.end(), more.begin(), more.end());
  return first;
}

Option json_option(bool& target) { return {"--json", "", "Print JSON", &target}; }

Option output_option(std::string& target, const std::string& help, bool is_required) {
  return {"-o,--output", "FILE", help, &target, is_required};
}

Option set_option(Settings& target, const std::string& help) {
  return {"--set", "PATH=VALUE", help, [&target](const std::string& text) { target.push_back(text); }};
}

std::filesystem::path folder_of(const std::string& output) { return std::filesystem::path(output).parent_path(); }

Options ScenarioOptions::options() {
  return {{"SCENARIO", "", "A JSON file, a bundled example, or - for standard input", &name, true},
          set_option(settings)};
}

void ScenarioOptions::check_output_file(const std::string& output, std::vector<std::filesystem::path> inputs) const {
  if (output.empty()) return;
  for (const std::filesystem::path& file : named_files(load())) inputs.push_back(file);
  inputs.emplace_back(name);
  check_output(output, inputs);
}

Options MethodOptions::options() {
  return {{"--no-shortcuts", "", "Simulate every rank and every step", &no_shortcuts},
          {"--exact", "", "Use no approximation, however long the run takes", &exact},
          {"--approximate", "", "Approximate even in a quick run, and sample noisy ranks even on crowded links",
           &approximate}};
}

Options MethodOptions::engine_option() {
  return {{"--engine", "NAME", "overlapsim, or smpi to check it with SimGrid's own MPI on up to some thousand ranks",
           &engine}};
}

Method MethodOptions::method() const {
  using enum Method::Approximation;
  if (exact && approximate) refuse("give --exact or --approximate, not both");
  return {!no_shortcuts, exact ? never : (approximate ? always : when_slow),
          Value(Json(engine), "--engine").choice<bool>({{"overlapsim", false}, {"smpi", true}})};
}

Options WorkerOptions::options() {
  return Options{{"-j,--jobs", "N", "How many simulations run at once; by default one for each core", &jobs}} +
         method.options();
}

Runner WorkerOptions::runner() {
  const auto show = [this](int done, int all) {
    bar.show(1.0 * done / all, fmt::format(", {} of {} runs", done, all));
  };
  return {{.count = jobs, .on_progress = show}, method.method()};
}

Options SweepOptions::options() {
  return {{"--vary", "PATH=A,B,C",
           "Try each of these values, with all those of the other --vary. 1..4 counts up, and 16..1024*2 doubles",
           [this](const std::string& text) { axes.add(text); }},
          {"--with", "PATH=A,B,C", "Values that move together with the --vary before",
           [this](const std::string& text) { axes.add_to_last(text); }},
          {"--seeds", "N", "Run each point with so many seeds of the noise, and show the mean and the spread", &seeds}};
}

Options TraceOptions::options() {
  return {{"--ranks", "A,B,C", "The ranks to show in timelines; by default rank 0 and its first partner", &ranks},
          {"--trace-steps", "N", "How many of the first steps the timelines show", &steps}};
}

Recording TraceOptions::recording(const Graph& graph) const {
  if (ranks.empty()) return {default_traced_ranks(graph), steps};
  std::vector<int> chosen;
  for (const std::string& text : list_values("--ranks=" + ranks)) {
    chosen.push_back(Value(Json(split_setting(text).value), "--ranks").count(0, limits::ranks));
  }
  std::sort(chosen.begin(), chosen.end());
  chosen.erase(std::unique(chosen.begin(), chosen.end()), chosen.end());
  if (chosen.size() > limits::traced_ranks)
    refuse("--ranks: {} are past the limit of {}", chosen.size(), limits::traced_ranks);
  return {chosen, steps};
}

}  // namespace overlapsim
