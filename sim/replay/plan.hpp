#pragma once

#include <vector>

#include "base/lists.hpp"
#include "collectives/lowering.hpp"
#include "replay/setup.hpp"

namespace overlapsim {

/// A graph made ready to run. Tasks are numbered through all programs, in listed order.
struct Plan {
  struct Entry {
    const Task* task = nullptr;
    int predecessors = 0;
    int counter = none;       ///< Among the rank's counters, if there are several predecessors to count.
    int wait_counter = none;  ///< Of a wait: counts the parts that are complete.
    int awaited_parts = 0;
    /// Tasks of different ranks meet on a channel. An exchange's is its axis and shift. A collective's is its groups,
    /// and how many the program lists before it on them.
    int channel = none;
    const Lowering::Kind* collective = nullptr;
    int first_of_program = 0;
    int event = none;             ///< Among its program's kernels and copies that others wait for.
    bool makes_all_meet = false;  ///< A blocking collective in which every rank waits for every other.
  };

  struct ProgramPlan {
    int tasks = 0;
    int counters = 0;
    bool has_wildcards = false;
  };

  explicit Plan(const Setup& setup);
  const Task& task(int id) const { return *entries[id].task; }

  Lowering lowering;
  std::vector<Entry> entries;
  std::vector<ProgramPlan> programs;
  Lists<int> roots;  ///< By program.
  Lists<int> after_end;
  Lists<int> after_start;
  Lists<int> waiters;
  int exchange_channels = 0;
  int pinned_threads = 1;  ///< Threads that have tasks of their own.
  bool has_threadless = false;
  int streams = 0;  ///< Of a rank, at most. 0 if nothing is launched or synchronised.
  int events = 0;
};

/// An exchange is a send and a receive.
inline int parts_of(const Task& task) { return task.is<Exchange>() ? 2 : 1; }

}  // namespace overlapsim
