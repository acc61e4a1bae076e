#pragma once

#include "base/pool.hpp"
#include "replay/hardware/resources.hpp"

namespace overlapsim {

/// Checkpoints, to the shared file system or to the node's memory.
class Writes {
 public:
  Writes(Context& context, Resources& resources) : context_(context), resources_(resources) {}

  void start(const Call& call);
  void move(int id);
  void end(int id);

 private:
  Context& context_;
  Resources& resources_;
  Pool<Call> calls_;
};

}  // namespace overlapsim
