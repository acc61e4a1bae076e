#include "study/sweep_ratios.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <nlohmann/json.hpp>

#include "base/grid.hpp"
#include "study/sweep_labels.hpp"

namespace overlapsim {
namespace {

using SweepLine = std::vector<Json*>;

/// The same for all rows that differ along these axes alone.
std::string place_off(const Json& sweep, const Json& row, int axis, int other_axis = none) {
  std::string key;
  for (std::size_t index = 0; index < sweep["varied"].size(); ++index) {
    if (sweep["axes"][index] != axis && sweep["axes"][index] != other_axis)
      key += json_text(row.at(sweep["varied"][index].get<std::string>())) + "\n";
  }
  return key;
}

std::vector<SweepLine> lines_along(Json& sweep, int axis) {
  std::map<std::string, std::size_t> numbers;
  std::vector<SweepLine> lines;
  for (Json& row : sweep["rows"]) {
    if (axis == none || row.value("time_per_step_s", 0.0) == 0) continue;
    const std::size_t line = numbers.try_emplace(place_off(sweep, row, axis), lines.size()).first->second;
    lines.resize(numbers.size());
    lines[line].push_back(&row);
  }
  return lines;
}

double ratio_of(const Json* row, const Json* base, const char* key) {
  return row->at(key).get<double>() / base->at(key).get<double>();
}

bool has_fewer_nodes(const Json* one, const Json* other) { return one->at("nodes") < other->at("nodes"); }

int find_scaling_axis(const Json& sweep) {
  for (const int axis : sweep["axes"]) {
    std::map<std::string, Json> nodes;
    for (const Json& row : sweep["rows"]) {
      if (row.contains("nodes") &&
          nodes.try_emplace(place_off(sweep, row, axis), row["nodes"]).first->second != row["nodes"])
        return axis;
    }
  }
  return none;
}

/// Scaling is weak if a node's work does not fall as nodes are added. The busiest rank tells that, since a serial part
/// on every rank makes the total grow in strong scaling too. Sizes that a user moves with the nodes are often rounded,
/// so they get more room.
bool is_weak_scaling(const Json* smallest, const Json* largest, bool moves_alone) {
  if (smallest->contains("scaling")) return smallest->at("scaling") == "weak";
  const double node_work = ratio_of(largest, smallest, "rank_work_s") * ratio_of(largest, smallest, "ranks") /
                           ratio_of(largest, smallest, "nodes");
  return !(node_work < (moves_alone ? 0.99 : 0.75));  // Also where there is no work at all.
}

/// All speed-ups have one baseline, so that the faster of two runs on the same nodes has the higher one.
void add_scaling(Json& sweep, int axis) {
  const bool moves_alone = std::count(sweep["axes"].begin(), sweep["axes"].end(), axis) == 1;
  std::vector<SweepLine> lines = lines_along(sweep, axis);
  const Json* baseline = nullptr;
  for (SweepLine& line : lines) {
    std::ranges::stable_sort(line, has_fewer_nodes);
    if (baseline == nullptr || has_fewer_nodes(line.front(), baseline)) baseline = line.front();
  }
  for (const SweepLine& line : lines) {
    const bool is_weak = is_weak_scaling(line.front(), line.back(), moves_alone);
    const auto speedup = [&](const Json* row, const Json* base) {
      return (is_weak ? ratio_of(row, base, "nodes") : 1) / ratio_of(row, base, "time_per_step_s");
    };
    for (Json* row : line) {
      row->update({{"scaling", is_weak ? "weak" : "strong"},
                   {"speedup", speedup(row, baseline)},
                   {"efficiency", speedup(row, line.front()) / ratio_of(row, line.front(), "nodes")}});
    }
  }
}

/// More ranks with as much work each are no slower way to do the same. Returns whether the line has such a row.
bool note_other_problems(const SweepLine& line) {
  bool has_others = false;
  for (Json* row : line) {
    if (!row->contains("rank_work_s")) continue;
    const double ranks = ratio_of(row, line.front(), "ranks");
    const double work = ranks * ratio_of(row, line.front(), "rank_work_s");
    if (ranks == 1 || !(std::abs(std::log(work)) > std::abs(std::log(ranks)) / 2)) continue;
    has_others = true;
    const std::string note = fmt::format("This problem has {:.3g} times the work of the first.", work);
    const std::string before = row->value("note", "");
    if (!before.starts_with(note)) (*row)["note"] = before.empty() ? note : fmt::format("{} {}", note, before);
  }
  return has_others;
}

/// A winner "overtakes" the one that last won before it along `leading`, the axis that a plot has as its x.
void compare_along(Json& sweep, int axis, int leading, const char* ratio_key) {
  std::map<std::string, std::string> last_winners;
  for (const SweepLine& line : lines_along(sweep, axis)) {
    for (Json* row : line) (*row)[ratio_key] = ratio_of(line.front(), row, "time_per_step_s");
    Json* winner = note_other_problems(line) ? nullptr : judge(line, "time_per_step_s");
    if (winner == nullptr) continue;
    const std::string values = values_on_axis(sweep, *winner, axis);
    const std::string before = std::exchange(last_winners[place_off(sweep, *winner, axis, leading)], values);
    if (!before.empty() && before != values) (*winner)["overtakes"] = before;
  }
}

}  // namespace

Json* judge(const std::vector<Json*>& rivals, const char* key) {
  if (rivals.size() < 2) return nullptr;
  const auto cost = [&](const Json* row) { return row->at(key).get<double>(); };
  const Json* best = *std::ranges::min_element(rivals, {}, cost);
  SweepLine leaders;
  std::ranges::copy_if(rivals, std::back_inserter(leaders), [&](const Json* row) {
    return cost(row) - cost(best) <=
           std::max({tie_share * cost(best), row->value("spread_s", 0.0), best->value("spread_s", 0.0)});
  });
  for (Json* row : leaders) (*row)["verdict"] = leaders.size() == 1 ? "fastest" : "tie";
  return leaders.size() == 1 ? leaders.front() : nullptr;
}

Json with_ratios(Json sweep) {
  const int scaling = find_scaling_axis(sweep);
  int compared = sweep["axes"].empty() ? none : sweep["axes"].back().get<int>();
  if (compared != none && compared == scaling) --compared;
  sweep["scaling_axis"] = scaling == none ? Json() : Json(scaling);
  sweep["compared_axis"] = compared == none ? Json() : Json(compared);
  add_labels(sweep);
  add_scaling(sweep, scaling);
  compare_along(sweep, compared, std::max(scaling, 0), scaling == none ? "speedup" : "gain");
  return sweep;
}

}  // namespace overlapsim
