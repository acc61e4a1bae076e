#include "schedules/graph/programs.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/limits.hpp"

namespace overlapsim {
namespace {

void sort_and_dedupe(std::vector<int>& numbers) {
  std::sort(numbers.begin(), numbers.end());
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
}

/// Of an expression over `rank` and the coordinates.
std::vector<double> values_by_rank(const Value& condition, Scope& scope, const Grid& grid) {
  std::vector<std::string> lent;
  double unused = 0;
  const auto lend = [&](const std::string& name) {
    if (scope.has(name) && mentions(condition.text(), name)) {
      condition.fail(R"("{}" tells a rank here, but is also a parameter or an index: rename that)", name);
    }
    if (scope.has(name)) return &unused;
    return &scope.set(lent.emplace_back(name), 0);
  };
  double* rank_value = lend("rank");
  std::vector<double*> coordinates;
  for (int axis = 0; axis < grid.axes(); ++axis) coordinates.push_back(lend(coordinate_name(axis)));
  const auto evaluate = scope.compile(condition);
  std::vector<double> values;
  for (int rank = 0; rank < grid.size(); ++rank) {
    *rank_value = rank;
    for (int axis = 0; axis < grid.axes(); ++axis) *coordinates[axis] = grid.coordinate(rank, axis);
    values.push_back(evaluate());
  }
  for (const std::string& name : lent) scope.forget(name);
  return values;
}

std::vector<int> ranks_of(const Value& only, Scope& scope, const Grid& grid) {
  if (only.is_text()) {
    // "0" or "ranks - 1" would be taken for false and true.
    if (only.text().find_first_of("<>=") == std::string::npos) {
      only.fail(R"(write a condition, as in "rank == 0", or a list of ranks in square brackets)");
    }
    const std::vector<double> holds = values_by_rank(only, scope, grid);
    std::vector<int> ranks;
    for (int rank = 0; rank < grid.size(); ++rank) {
      if (holds[rank] != 0) ranks.push_back(rank);
    }
    return ranks;
  }
  std::vector<int> ranks;
  for (const Value& item : only.items()) {
    ranks.push_back(scope.count(item, 0, limits::ranks));
    if (ranks.back() >= grid.size())
      item.fail("there is no rank {}: ranks go from 0 to {}", ranks.back(), grid.size() - 1);
  }
  sort_and_dedupe(ranks);
  return ranks;
}

/// Splits the ranks by each set in turn. Returns how many programs that makes.
int split_ranks(const std::map<std::string, std::vector<int>>& sets, Graph& graph) {
  if (sets.empty()) return 1;
  graph.program_of.assign(graph.ranks.size(), 0);
  int made = 1;
  for (const auto& entry : sets) {
    std::map<int, int> inside;
    for (const int rank : entry.second) {
      const auto [part, is_new] = inside.try_emplace(graph.program_of[rank], made);
      made += is_new ? 1 : 0;
      graph.program_of[rank] = part->second;
    }
  }
  std::vector<int> numbers(made, none);
  int programs = 0;
  for (int& program : graph.program_of) {
    if (numbers[program] == none) numbers[program] = programs++;
    program = numbers[program];
  }
  return programs;
}

/// Returns its place in Graph::splits. `programs` run the task, and are sorted.
int split_by_value(const Value& group, const std::vector<int>& programs, Scope& scope, Graph& graph) {
  const int ranks = graph.ranks.size();
  std::vector<double> values;
  if (group.is_text()) {
    values = values_by_rank(group, scope, graph.ranks);
  } else {
    for (const Value& item : group.items()) values.push_back(item.number(-unlimited, unlimited));
    if (!group.is_list()) values.resize(ranks, values.front());
    if (std::ssize(values) != ranks) group.fail("give a value for each of the {} ranks, or an expression", ranks);
  }
  std::map<double, int> numbers;
  std::vector<int> colours(ranks, none);
  for (int rank = 0; rank < ranks; ++rank) {
    if (!std::binary_search(programs.begin(), programs.end(), graph.program_index(rank))) continue;
    if (values[rank] != std::floor(values[rank]))
      group.fail("rank {} gets {}, which is no whole number: use floor, as in \"floor(rank / 4)\"", rank, values[rank]);
    colours[rank] = numbers.try_emplace(values[rank], numbers.size()).first->second;
  }
  Groups groups(std::move(colours));
  const auto known = std::find_if(graph.splits.begin(), graph.splits.end(),
                                  [&](const Groups& other) { return other.colours() == groups.colours(); });
  const auto split = static_cast<int>(known - graph.splits.begin());
  if (known == graph.splits.end()) graph.splits.push_back(std::move(groups));
  return split;
}

/// From places in the list to positions in the program. What the program lacks is dropped.
void renumber(std::vector<int>& places, const Program& program) {
  std::vector<int> positions;
  for (const int place : places) {
    const auto found =
        std::partition_point(program.begin(), program.end(), [&](const Task& task) { return task.name < place; });
    if (found != program.end() && found->name == place) positions.push_back(static_cast<int>(found - program.begin()));
  }
  sort_and_dedupe(positions);
  places = std::move(positions);
}

/// What follows a task whose `if` is false follows what that task follows.
void splice_left_out(Program& program, const std::vector<ListedTask>& listed) {
  const auto is_left_out = [&](int place) { return listed[place].name == none; };
  std::map<int, const Task*> left_out;
  for (const Task& task : program) {
    if (is_left_out(task.name)) left_out[task.name] = &task;
  }
  for (Task& task : program) {
    std::set<int> passed;
    for (std::size_t next = 0; next < task.after.size() && !is_left_out(task.name); ++next) {
      const int before = task.after[next];
      if (!is_left_out(before) || !passed.insert(before).second) continue;
      task.after.insert(task.after.end(), left_out.at(before)->after.begin(), left_out.at(before)->after.end());
    }
  }
  std::erase_if(program, [&](const Task& task) { return is_left_out(task.name); });
}

}  // namespace

void deal_programs(const std::vector<ListedTask>& listed, Scope& scope, Graph& graph) {
  std::map<std::string, std::vector<int>> sets;
  std::map<std::pair<const Json*, decltype(ListedTask::indexes)>, const std::vector<int>*> set_at;
  double members = 0;
  for (const ListedTask& entry : listed) {
    if (!entry.only || set_at.contains({&entry.only->json(), entry.indexes})) continue;
    std::string key = json_text(entry.only->json());
    for (const auto& [index, turn] : entry.indexes) key += fmt::format(" {}={}", index, scope.set(index, turn));
    const auto [set, is_new] = sets.try_emplace(key);
    if (is_new) set->second = ranks_of(*entry.only, scope, graph.ranks);
    for (const auto& index : entry.indexes) scope.forget(index.first);
    set_at[{&entry.only->json(), entry.indexes}] = &set->second;
    members += !is_new ? 0 : (entry.only->is_text() ? graph.ranks.size() : std::ssize(set->second));
    if (members > limits::rank_conditions) {
      entry.only->fail("ranks times conditions are past the limit of {:g}", limits::rank_conditions);
    }
  }
  std::vector<int> all_programs(split_ranks(sets, graph));
  for (int program = 0; program < std::ssize(all_programs); ++program) all_programs[program] = program;
  for (auto& entry : sets) {
    for (int& member : entry.second) member = graph.program_of[member];
    sort_and_dedupe(entry.second);
  }
  const auto programs_of = [&](const ListedTask& entry) -> const std::vector<int>& {
    return entry.only ? *set_at.at({&entry.only->json(), entry.indexes}) : all_programs;
  };
  double tasks = 0;
  double dependencies = 0;
  for (const ListedTask& entry : listed) {
    tasks += std::ssize(programs_of(entry));
    dependencies += 1.0 * std::ssize(programs_of(entry)) * std::ssize(entry.task.after);
  }
  check_task_count(tasks);
  if (dependencies > limits::dependencies)
    refuse("schedule.tasks: the dependencies are past the limit of {}", limits::dependencies);

  std::map<std::pair<const Json*, decltype(ListedTask::indexes)>, int> split_at;
  const auto split_of = [&](const ListedTask& entry, const Value& group) {
    const auto [found, is_new] = split_at.try_emplace({&group.json(), entry.indexes});
    if (!is_new) return found->second;
    if ((members += graph.ranks.size()) > limits::rank_conditions)
      group.fail("ranks times conditions are past the limit of {:g}", limits::rank_conditions);
    for (const auto& [index, turn] : entry.indexes) scope.set(index, turn);
    found->second = split_by_value(group, programs_of(entry), scope, graph);
    for (const auto& index : entry.indexes) scope.forget(index.first);
    return found->second;
  };

  graph.programs.resize(all_programs.size());
  for (const ListedTask& entry : listed) {
    for (const int index : programs_of(entry)) {
      Program& program = graph.programs[index];
      program.push_back(entry.task);
      if (entry.group) program.back().if_is<Collective>()->grouping.split = split_of(entry, *entry.group);
      if (entry.follows_previous && program.size() > 1)
        program.back().after.push_back(program[program.size() - 2].name);
    }
  }
  for (Program& program : graph.programs) {
    splice_left_out(program, listed);
    for (Task& task : program) {
      renumber(task.after, program);
      if (auto* wait = task.if_is<Wait>()) renumber(wait->requests, program);
    }
    for (Task& task : program) task.name = listed[task.name].name;
  }
}

}  // namespace overlapsim
