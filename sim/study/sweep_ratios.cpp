#include <algorithm>
#include <cmath>
#include <map>

#include "scenario/simulation.hpp"
#include "study/sweep.hpp"

namespace overlapsim {
namespace {

/// The same for all rows that differ along `axis` alone.
std::string place_off(const Json& row, const Axes& axes, int axis) {
  std::string key;
  for (std::size_t index = 0; index < axes.paths().size(); ++index) {
    if (axes.axis_of_path()[index] != axis) key += json_text(row.at(axes.paths()[index])) + "\n";
  }
  return key;
}

/// The first axis along which alone the node count changes.
int find_scaling_axis(const Json& rows, const Axes& axes) {
  for (const int axis : axes.axis_of_path()) {
    std::map<std::string, Json> nodes;
    for (const Json& row : rows) {
      if (row.contains("nodes") &&
          nodes.try_emplace(place_off(row, axes, axis), row["nodes"]).first->second != row["nodes"])
        return axis;
    }
  }
  return none;
}

/// Scaling is weak if a node's work does not fall as nodes are added. The busiest rank tells that, since a serial part
/// on every rank makes the total grow in strong scaling too. Sizes that a user moves with the nodes are often rounded,
/// so they get more room.
void add_scaling(std::vector<Json*> line, bool moves_alone) {
  std::stable_sort(line.begin(), line.end(),
                   [](const Json* one, const Json* other) { return (*one)["nodes"] < (*other)["nodes"]; });
  const auto ratio = [&](const Json* row, const char* key) {
    return row->at(key).get<double>() / line.front()->at(key).get<double>();
  };
  const double node_work =
      ratio(line.back(), "rank_work_s") * ratio(line.back(), "ranks") / ratio(line.back(), "nodes");
  const bool is_weak = !(node_work < (moves_alone ? 0.99 : 0.75));  // Also where there is no work at all.
  for (Json* row : line) {
    const double speedup = (is_weak ? ratio(row, "nodes") : 1) / ratio(row, "time_per_step_s");
    row->update({{"scaling", is_weak ? "weak" : "strong"},
                 {"speedup", speedup},
                 {"efficiency", speedup / ratio(row, "nodes")}});
  }
}

/// More ranks with as much work each are no slower way to do the same.
void note_other_problems(const std::vector<Json*>& line) {
  const Json& first = *line.front();
  for (Json* row : line) {
    const double ranks = row->at("ranks").get<double>() / first.at("ranks").get<double>();
    const double rank_work = row->at("rank_work_s").get<double>() / first.at("rank_work_s").get<double>();
    if (ranks == 1 || !(std::abs(std::log(ranks * rank_work)) > std::abs(std::log(ranks)) / 2)) continue;
    const std::string note = fmt::format("This problem has {:.3g} times the work of the first.", ranks * rank_work);
    (*row)["note"] = row->contains("note") ? note + " " + row->at("note").get<std::string>() : note;
  }
}

std::vector<std::vector<Json*>> lines_along(Json& rows, const Axes& axes, int axis) {
  std::map<std::string, std::size_t> numbers;
  std::vector<std::vector<Json*>> lines;
  for (Json& row : rows) {
    if (row.value("time_per_step_s", 0.0) == 0) continue;
    const std::size_t line = numbers.try_emplace(place_off(row, axes, axis), lines.size()).first->second;
    lines.resize(numbers.size());
    lines[line].push_back(&row);
  }
  return lines;
}

}  // namespace

Json with_ratios(const Sweep& sweep, Json rows) {
  if (std::all_of(rows.begin(), rows.end(), [](const Json& row) { return row.contains("reason"); })) {
    refuse("{}: {}", sweep.scenario.origin, rows.at(0)["reason"].get<std::string>());
  }
  const Axes& axes = sweep.axes;
  const auto has_run = [](const Json& row) { return !row.contains("reason"); };
  check_thread_counts(sweep.at(axes.points().at(std::find_if(rows.begin(), rows.end(), has_run) - rows.begin())), rows);
  const int scaling = find_scaling_axis(rows, axes);
  if (scaling != none) {
    const bool moves_alone = std::count(axes.axis_of_path().begin(), axes.axis_of_path().end(), scaling) == 1;
    for (const std::vector<Json*>& line : lines_along(rows, axes, scaling)) add_scaling(line, moves_alone);
  }
  int compared = axes.paths().empty() ? none : axes.axis_of_path().back();
  if (compared != none && compared == scaling) --compared;
  for (const std::vector<Json*>& line :
       compared == none ? std::vector<std::vector<Json*>>() : lines_along(rows, axes, compared)) {
    note_other_problems(line);
    const double first = (*line.front())["time_per_step_s"];
    for (Json* row : line)
      (*row)[scaling == none ? "speedup" : "gain"] = first / (*row)["time_per_step_s"].get<double>();
  }
  return {{"varied", axes.paths()},
          {"axes", axes.axis_of_path()},
          {"scaling_axis", scaling == none ? Json() : Json(scaling)},
          {"rows", rows}};
}

}  // namespace overlapsim
