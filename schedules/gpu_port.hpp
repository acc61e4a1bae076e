#pragma once

#include "schedules/generator.hpp"

namespace overlapsim {

/// An estimate: FFTs and stencils on GPUs are then bound by their memory traffic, as they are found to be.
inline constexpr double efficiency_on_gpus = 0.5;

/// Turns a generator's schedule for threads into the one that people write for GPUs.
///
/// Loops become kernels on stream 0. What the master computed beside them, such as packing and edges, goes on stream 1
/// with high priority. The master syncs before it sends what a kernel wrote, and launches ahead wherever it can.
class GpuPort {
 public:
  void declare(Form& form, GpuForms forms);
  bool is_wanted() const { return is_wanted_; }

  /// `form` has been read, and the schedule generated.
  void apply(const Form& form, Schedule& schedule) const;

 private:
  bool is_wanted_ = false;
  bool may_stage_ = false;
  bool stages_by_hand_ = false;
};

}  // namespace overlapsim
