#include "schedules/graph/leeway.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/limits.hpp"

namespace overlapsim {
namespace {

/// With more stages of one collective than these, they only change together.
constexpr std::size_t most_stages_apart = 8;

/// Places in TaskList::paths.
using Written = std::set<int>;

template <class Values>
Alternatives for_all(const TaskList& list, const Written& tasks, const std::string& key, const Values& values) {
  if (tasks.empty() || tasks.size() > limits::advised_tasks) return {};
  Alternatives alternatives;
  for (const auto& value : values) {
    Edits& edits = alternatives.emplace_back().edits;
    for (const int task : tasks) edits.push_back({list.paths[task] + "." + key, value});
  }
  return alternatives;
}

/// The compute tasks that are listed between a request and its wait, or that leave the listed order.
Written computing_beside_requests(const TaskList& list) {
  Written found;
  bool has_requests = false;
  int first_open = std::ssize(list.tasks);
  for (int place = std::ssize(list.tasks) - 1; place >= 0; --place) {
    const ListedTask& entry = list.tasks[place];
    if (entry.name == none) continue;
    has_requests = has_requests || entry.task.mode == Mode::request;
    for (const int request : entry.task.waits_for()) first_open = std::min(first_open, request);
    if (entry.task.is<Compute>() && (first_open < place || !entry.follows_previous)) found.insert(entry.written);
  }
  return has_requests ? found : Written();
}

}  // namespace

Leeway leeway_of(const TaskList& list) {
  std::map<std::pair<CollectiveOp, bool>, std::map<int, Written>> by_op_and_stage;
  for (const ListedTask& entry : list.tasks) {
    const auto* collective = entry.task.if_is<Collective>();
    if (collective != nullptr && !collective->measured_time)
      by_op_and_stage[{collective->op, collective->is_vector}][entry.task.stage].insert(entry.written);
  }
  Leeway leeway{.polling = for_all(list, computing_beside_requests(list), "poll_every", poll_intervals)};
  for (const auto& [call, stages] : by_op_and_stage) {
    const auto [op, is_vector] = call;
    std::vector<std::string> algorithms;
    for (const auto& [name, algorithm] : algorithms_of(op)) {
      if (algorithm != Algorithm::library && (!is_vector || suits_alltoallv(algorithm))) algorithms.push_back(name);
    }
    if (algorithms.size() < 2) continue;
    // Together first, since tasks of different stages may be one call on different ranks.
    Written all;
    for (const auto& stage : stages) all.insert(stage.second.begin(), stage.second.end());
    leeway.choices.push_back(for_all(list, all, "algorithm", algorithms));
    if (stages.size() == 1 || stages.size() > most_stages_apart) continue;
    for (const auto& stage : stages) leeway.choices.push_back(for_all(list, stage.second, "algorithm", algorithms));
  }
  return leeway;
}

}  // namespace overlapsim
