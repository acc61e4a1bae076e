#include "graph/builder.hpp"

#include <algorithm>

namespace overlapsim {

ProgramBuilder::ProgramBuilder(Graph& graph) : graph_(graph), program_(graph.programs.size()) {
  graph.programs.emplace_back();
}

std::vector<int> ProgramBuilder::add_chain(const Tasks& tasks, std::vector<int> after) {
  Program& program = graph_.programs[program_];
  bool region_is_open = false;
  for (const auto& [stage, action, mode] : tasks) {
    Task& task = program.emplace_back(Task{action, mode});
    task.stage = std::find(graph_.stages.begin(), graph_.stages.end(), stage) - graph_.stages.begin();
    if (task.stage == std::ssize(graph_.stages)) graph_.stages.push_back(stage);
    task.name = std::ssize(graph_.names);
    graph_.names.push_back(stage);
    task.rhythm = rhythm_;
    if (auto* loop = task.if_is<Compute>()) loop->opens_region = !std::exchange(region_is_open, true);
    task.after = std::exchange(after, {static_cast<int>(program.size()) - 1});
  }
  check_task_count(std::ssize(graph_.names));
  return after;
}

void ProgramBuilder::add_region(const Tasks& own, const Tasks& shared) {
  if (own.empty() || shared.empty()) {
    frontier_ = add_chain(own.empty() ? shared : own, frontier_);
    return;
  }
  const int last_own = add_chain(own, frontier_).front();
  frontier_ = {last_own, add_chain(shared, frontier_).front()};
}

void ProgramBuilder::add_nonblocking(Tasks requests, const Tasks& meanwhile) {
  Wait wait;
  for (StagedTask& request : requests) {
    request.mode = Mode::request;
    wait.requests.push_back(std::ssize(graph_.programs[program_]) + std::ssize(wait.requests));
  }
  add_in_turn(requests);
  add_in_turn(meanwhile);
  if (!requests.empty()) add(requests.back().stage, wait);
}

}  // namespace overlapsim
