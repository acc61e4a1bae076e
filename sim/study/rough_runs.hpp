#pragma once

#include "scenario/simulation.hpp"

namespace overlapsim {

/// The tasks that a replay would simulate, if a few steps stand for all.
double cost_of(const Simulation& simulation, const Method& method);

/// A stand-in for a simulation, good enough to choose between ways and several times cheaper. It has only the first of
/// a step's equal parts, takes every approximation, and has no walls where that lets more ranks be folded.
class RoughRun {
 public:
  RoughRun(Simulation simulation, Method method);

  double cost() const { return cost_; }
  /// A result in which only the job's size and the time per step count. A process can do this once.
  Json simulate() const;

 private:
  Simulation simulation_;
  Method method_;
  double cost_;
};

}  // namespace overlapsim
