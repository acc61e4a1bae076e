#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "replay/context.hpp"
#include "replay/shortcuts/extrapolation.hpp"

namespace overlapsim {

/// Ready tasks, the first listed on top.
class ReadyTasks {
 public:
  bool empty() const { return heap_.empty(); }
  int top() const { return heap_.front(); }
  void push(int task) {
    heap_.push_back(task);
    if (heap_.size() > 1) std::push_heap(heap_.begin(), heap_.end(), std::greater<>());
  }
  int pop() {
    std::pop_heap(heap_.begin(), heap_.end(), std::greater<>());
    const int task = heap_.back();
    heap_.pop_back();
    return task;
  }

 private:
  boost::container::small_vector<int, 2> heap_;
};

/// Where each rank stands in its program: which step, and which tasks are ready for which threads.
class Agenda {
 public:
  Agenda(Context& context, Repeats& repeats, Extrapolation& extrapolation);

  // A rank's queues are one for each pinned thread, the team's, the workers', and one for tasks that need no thread.
  ReadyTasks& for_thread(Representative who, int thread) { return ready_[index_of(who) * queues_ + thread]; }
  ReadyTasks& for_team(Representative who) { return for_thread(who, context_.plan.pinned_threads); }
  ReadyTasks& for_workers(Representative who) { return for_thread(who, context_.plan.pinned_threads + 1); }
  ReadyTasks& for_no_thread(Representative who) { return for_thread(who, context_.plan.pinned_threads + 2); }

  void on_start(Representative who, int task);
  void on_end(Representative who, int task);
  /// One part of a request or a detached operation is complete.
  void on_part(Representative who, int task);
  bool is_wait_over(Representative who, int task) const;

  /// Begins the next step if this one has ended and another is left.
  bool go_on(Representative who);

  const ByRepresentative<int>& step_of() const { return step_of_; }
  /// No rank has come to these steps yet, and all have passed those of the skip before.
  void leave_out(Repeats::Skip skip) { skip_ = skip; }
  bool is_finished(Representative who) const { return step_of_[who] >= steps_; }
  double share_done() const {
    return ended_ / (tasks_a_step_ * (steps_ - repeats_.skipped().steps - extrapolation_.skipped_steps()));
  }

 private:
  struct StepState {
    std::size_t first_counter = 0;
    int tasks_left = 0;
  };

  int& counter(Representative who, int slot) { return counters_[states_[who].first_counter + slot]; }
  void release(Representative who, std::span<const int> tasks);
  void pass_skipped(Representative who);

  Context& context_;
  Repeats& repeats_;
  Extrapolation& extrapolation_;
  int steps_;
  Repeats::Skip skip_;
  int queues_;
  ByRepresentative<int> step_of_;
  ByRepresentative<StepState> states_;
  std::vector<int> counters_;
  std::vector<ReadyTasks> ready_;
  std::vector<int> skipped_;
  double tasks_a_step_ = 0;
  double ended_ = 0;
};

}  // namespace overlapsim
