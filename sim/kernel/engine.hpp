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

/// SimGrid's engine, which owns the clock. That clock is global and never reset, so a process gets one Engine.
class Engine {
 public:
  Engine();

  /// Registers `timeline` as a model, and runs until it has no event left.
  void run(Timeline& timeline);
};

}  // namespace overlapsim
