#pragma once

namespace overlapsim {

/// What SimGrid's engine drives.
class Timeline {
 public:
  virtual ~Timeline() = default;
  /// The date of the next event; negative if there is none.
  virtual double next_date() = 0;
  virtual void advance_to(double now) = 0;
};

/// SimGrid's engine, which owns the clock. All Engines of a process are the same one.
class Engine {
 public:
  Engine();

  /// Registers `timeline` as a model, and runs until it has no event left. The clock is never reset, so a
  /// process can do this once.
  void run(Timeline& timeline);
};

}  // namespace overlapsim
