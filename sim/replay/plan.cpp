#include "replay/plan.hpp"

#include <algorithm>
#include <map>

namespace overlapsim {
namespace {

template <class Key>
int number_of(std::map<Key, int>& numbers, const Key& key) {
  return numbers.try_emplace(key, numbers.size()).first->second;
}

void check_threads(const Task& task, const Setup& setup) {
  const int needed = task.is<Compute>() && task.as<Compute>().lane == Lane::workers ? 2 : task.thread + 1;
  if (needed <= setup.working_threads()) return;
  refuse(R"(task "{}" needs {} threads, but a rank has {} to work with: raise job.threads, or run it on the team)",
         printable(setup.graph.names[task.name]), needed, setup.working_threads());
}

}  // namespace

Plan::Plan(const Setup& setup) : lowering(setup.graph, setup.platform, setup.placement) {
  std::vector<std::pair<int, int>> root_pairs;
  std::vector<std::pair<int, int>> end_pairs;
  std::vector<std::pair<int, int>> start_pairs;
  std::vector<std::pair<int, int>> wait_pairs;
  std::map<std::pair<int, int>, int> exchanges;
  std::map<std::pair<int, int>, int> collectives;
  for (const Program& program : setup.graph.programs) {
    const int first = std::ssize(entries);
    ProgramPlan& summary = programs.emplace_back(ProgramPlan{.tasks = static_cast<int>(program.size())});
    std::map<int, int> collectives_on;
    for (const Task& task : program) {
      check_threads(task, setup);
      const int id = std::ssize(entries);
      Entry& entry = entries.emplace_back(Entry{&task, static_cast<int>(task.after.size() + task.after_start.size())});
      if (entry.predecessors == 0) root_pairs.emplace_back(programs.size() - 1, id);
      if (entry.predecessors > 1) entry.counter = summary.counters++;
      if (task.is<Wait>()) entry.wait_counter = summary.counters++;
      for (const int before : task.after) end_pairs.emplace_back(first + before, id);
      for (const int before : task.after_start) start_pairs.emplace_back(first + before, id);
      for (const int request : task.waits_for()) {
        wait_pairs.emplace_back(first + request, id);
        entry.awaited_parts += parts_of(program[request]);
      }
      if (const auto* exchange = task.if_is<Exchange>()) {
        entry.channel = number_of(exchanges, std::pair(exchange->axis, exchange->shift));
      }
      if (task.is<Collective>()) {
        entry.collective = &lowering.lower(task);
        entry.makes_all_meet = task.mode == Mode::blocking && !has_root(task.as<Collective>().op) &&
                               !task.is_among_neighbours() &&
                               entry.collective->communicators->teams(Level::group).size(0) == setup.graph.ranks.size();
        entry.channel =
            number_of(collectives, std::pair(entry.collective->channel, collectives_on[entry.collective->channel]++));
      }
      if (const auto* receive = task.if_is<Receive>()) {
        summary.has_wildcards = summary.has_wildcards || receive->from == none || receive->tag == any_tag;
      }
      pinned_threads = std::max(pinned_threads, task.thread + 1);
      has_threadless = has_threadless || task.thread == none;
      if (task.is_gpu_call()) streams = std::max({streams, task.stream + 1, 1});
      entry.first_of_program = first;
    }
    int own_events = 0;
    for (const Task& task : program) {
      for (const int named : task.events) {
        if (entries[first + named].event == none) entries[first + named].event = own_events++;
      }
    }
    events = std::max(events, own_events);
  }
  roots = Lists<int>(std::ssize(programs), root_pairs);
  after_end = Lists<int>(std::ssize(entries), end_pairs);
  after_start = Lists<int>(std::ssize(entries), start_pairs);
  waiters = Lists<int>(std::ssize(entries), wait_pairs);
  exchange_channels = std::ssize(exchanges);
  lowering.check_matches();
}

}  // namespace overlapsim
