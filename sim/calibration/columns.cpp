#include "calibration/columns.hpp"

#include <algorithm>
#include <optional>

#include "input/text_file.hpp"
#include "input/value.hpp"

namespace overlapsim {
namespace {

bool is_among(std::string_view name, std::string_view names) {
  return std::ranges::any_of(split_words(names, " "), [&](std::string_view other) { return name == other; });
}

/// "time (ms)", "time [ms]" and "time_ms" all give the unit.
std::string take_unit(std::string& name) {
  const bool has_brackets = name.ends_with(')') || name.ends_with(']');
  const std::size_t start = name.find_last_of(has_brackets ? "([" : "_ /");
  if (start == name.npos) return "";
  std::string unit = name.substr(start + 1, name.size() - start - (has_brackets ? 2 : 1));
  try {
    if (dimension_of(unit) != Dimension::time) return "";
  } catch (const InputError&) {
    return "";
  }
  name = trimmed(name.substr(0, start));
  return unit;
}

/// "# of MPI Tasks (total)" gives "tasks", and "Wall-clock time" gives "wallclocktime".
std::string title_words(const std::string& title) {
  const std::string lower = lower_case(title.substr(0, title.find_first_of("([")));
  std::string words;
  for (const std::string_view word : split_words(lower, " _-#.%")) {
    if (!words.empty() || !is_among(word, "of number num no n mpi openmp omp")) words += word;
  }
  return words;
}

}  // namespace

Column read_column(const std::string& title) {
  using enum Column::Kind;
  const std::string key = lower_case(title);
  if (key.starts_with("job.") || key.starts_with("schedule.") || key.starts_with("platform.") || key == "platform")
    return {setting, title};
  if (key == "reason") return {reason, key};
  if (is_among(key,
               "spread_s low_s high_s measure_next node_hours compute_s exposed_s imbalance_s rank_work_s "
               "communication_thread_s idle_s hidden_s flops_per_s rank_bytes_per_s scaling gain verdict overtakes "
               "note notes comment "
               "comments remark remarks"))
    return {ignored, key};
  std::string name = title;
  const std::string unit = take_unit(name);
  if (lower_case(name).starts_with("stage.")) return {time, "stage." + name.substr(6), unit};
  const std::string words = title_words(name);
  if (is_among(words, "speedup efficiency parallelefficiency std stddev stdev min max")) return {derived, title};
  if (is_among(words, "time walltime wallclock wallclocktime runtime elapsed elapsedtime")) return {time, "time", unit};
  if (is_among(words, "timeperstep time/step timeperiteration time/iteration")) return {time, "time_per_step", unit};
  if (is_among(words, "totaltime")) return {time, "total_time", unit};
  if (is_among(words, "communication comm")) return {time, "communication", unit};
  if (!unit.empty()) return {time, "stage." + name, unit};
  if (is_among(words, "nodes threads")) return {setting, "job." + words};
  if (is_among(words, "rankspernode taskspernode processespernode ppn")) return {setting, "job.ranks_per_node"};
  if (is_among(words, "ranks tasks ntasks processes procs nprocs")) return {count, "ranks"};
  if (words == "nthreads" || key == "omp") return {setting, "job.threads"};
  if (is_among(words, "steps timesteps iterations")) return {setting, "schedule.steps"};
  if (words == "cores") return {count, words};
  return words == "split" ? Column{setting, "schedule.split"} : Column{unknown, title};
}

bool is_header(const CsvRow& row) {
  return std::ranges::any_of(row, [](const std::string& cell) {
    const Column column = read_column(cell_text(cell));
    const bool is_stage = column.name.starts_with("stage.");
    return column.kind == Column::Kind::setting ||
           (column.kind == Column::Kind::time && is_stage == lower_case(cell_text(cell)).starts_with("stage."));
  });
}

}  // namespace overlapsim
