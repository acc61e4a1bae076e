#include "report/goal_nics.hpp"

#include <utility>

#include "base/limits.hpp"

namespace overlapsim {
namespace {

void move_all(std::vector<int>& from, std::vector<int>& to) {
  if (from.size() > to.size()) from.swap(to);
  to.insert(to.end(), from.begin(), from.end());
  from.clear();
}

}  // namespace

int NicDealer::take(std::vector<int>& free) {
  has_run_out_ = has_run_out_ || (free.empty() && opened_ >= limits::goal_nics);
  if (free.empty() && opened_ >= limits::goal_nics && !eager_.empty()) {
    free.push_back(eager_.front());  // Its message is the likeliest to have arrived.
    eager_.pop_front();
  }
  if (free.empty()) return static_cast<int>(opened_++ % limits::goal_nics);
  const int nic = free.back();
  free.pop_back();
  return nic;
}

/// Free NICs are handed down the dependencies, each to one successor. A send gives its own back when it is complete,
/// unless it is eager: nothing then tells the sender when it has arrived.
std::vector<int> NicDealer::deal(int step) {
  std::vector<int> nics(program_.size(), none);
  std::vector<std::vector<int>> free_at_end(program_.size());
  std::vector<std::vector<int>> free_when_awaited(program_.size());
  std::vector<int> free_at_start = std::exchange(free_after_step_, {});
  for (std::size_t index = 0; index < program_.size(); ++index) {
    const Task& task = program_[index];
    std::vector<int>& free = free_at_end[index];
    for (const int before : task.after) move_all(free_at_end[before], free);
    for (const int request : task.waits_for()) move_all(free_when_awaited[request], free);
    if (!task.sends() || !task.rhythm.runs_in(step)) continue;
    if (task.is<Send>() && task.as<Send>().nic != none) {
      nics[index] = task.as<Send>().nic;
      continue;
    }
    nics[index] = take(free.empty() ? free_at_start : free);
    if (task.sent_bytes(0) <= eager_limit_) {
      eager_.push_back(nics[index]);
    } else {
      (task.mode == Mode::request ? free_when_awaited[index] : free).push_back(nics[index]);
    }
  }
  move_all(free_at_start, free_after_step_);
  for (auto* lists : {&free_at_end, &free_when_awaited}) {
    for (std::vector<int>& list : *lists) move_all(list, free_after_step_);
  }
  return nics;
}

}  // namespace overlapsim
