#pragma once

#include <cstdint>

#include "base/pool.hpp"
#include "replay/hardware/memory_paths.hpp"

namespace overlapsim {

/// Compute tasks under way, on a number of threads that may change as they go.
///
/// A run is a row of stretches, each on a fixed number of threads. Its work is counted in chunks, and its time in
/// turns: one turn is one chunk on one thread. Take 10 chunks on 3 workers, which the master joins after 1.25 turns.
///   - The first stretch is planned for ceil(10 / 3) = 4 turns, with 10 / 4 = 2.5 threads busy on average.
///   - At 1.25 turns, 3 chunks are done, the workers hold 3 that need another 0.75 of a turn, and 4 wait. So the
///     work left is 4 + 3 x 0.75 = 6.25 chunks.
///   - The master takes a waiting chunk at once, and the workers the other 3 after 0.75. The second stretch lasts 1.75
///     turns, and the loop ends at 3, as a dynamic schedule would.
/// Only this first change of threads is followed chunk by chunk. After it, the work left is spread evenly.
class Runs {
 public:
  Runs(Context& context, Resources& resources) : context_(context), paths_(context, resources) {}

  /// The run stands still until it is given threads.
  int open(const Call& call);
  void set_threads(int id, int first_thread, int threads);

  int task(int id) const { return runs_[id].call.task; }
  /// Threads that have work, on average: fewer than it has if chunks do not divide evenly.
  double busy_threads(int id) const { return runs_[id].busy; }

  /// Sets a timer for the run's next MPI_Test, if it makes any.
  void await_poll(int id);

  /// Returns whose run it is.
  Representative on_start(Token token);
  void on_end(Token token);
  /// Returns the run's call with the poll as its cause; nobody's if the run is over.
  Call on_poll(Token token);

 private:
  struct Run {
    Call call;
    double seconds = 0;  ///< Of the whole task, on one thread.
    double bytes = 0;
    double delay = 0;  ///< Fork, join and detours, still to pass.
    double began = 0;

    // The stretch since the threads last changed.
    int first_thread = 0;
    int threads = 0;
    double chunks_left = 0;  ///< At its start. A loop that divides perfectly is one chunk.
    double turns = 0;        ///< Its length, in chunks on one thread.
    double busy = 0;
    double since = 0;
    double length = 0;  ///< Seconds, or with a flow, its amount.
    int flow = none;
    bool is_first_stretch = true;
    bool is_delayed = false;
    bool awaits_poll = false;

    std::uint32_t stretch = 0;  ///< These two tell a stale timer.
    std::uint32_t life = 0;
  };

  void start_stretch(int id);
  void cut_stretch(int id, int next_threads);
  void trace(const Run& run);

  Context& context_;
  MemoryPaths paths_;
  Pool<Run> runs_;
};

}  // namespace overlapsim
