#pragma once

namespace overlapsim {

/// A flow at rate r takes weight * r of the resource: the weight counts the messages or threads that move in step.
struct Use {
  int resource;
  double weight;
};

}  // namespace overlapsim
