#pragma once

#include <optional>

#include "machine/job.hpp"
#include "machine/platform.hpp"

namespace overlapsim {

/// What other jobs leave to a job on a shared, switched machine. With a seed, their nodes and their load on
/// each link are drawn. Without one their nodes are spread evenly, and every link has the load that the busiest of the
/// job's would have on average, since a step waits for that one. So alike nodes stay alike.
struct Tenancy {
  int switch_span = 1;  ///< The nodes of one leaf or router, in the job's numbering.
  double scatter = 0;
  double background_load = 0;  ///< On average.
  int switches = 1;
  std::optional<int> seed;

  /// The job's `nodes` must be known.
  Tenancy(const NetworkSpec& network, const Job& job);
  Tenancy() = default;

  /// Without the nodes that others hold, where they are spread evenly.
  NetworkSpec thinned(NetworkSpec network) const;
  /// Where they are drawn.
  Holes holes(const Holes& asked) const { return seed && scatter > 0 ? Holes{scatter, *seed} : asked; }

  bool varies_by_link() const { return seed && background_load > 0; }
  double load_on(int kind, int link) const;
};

}  // namespace overlapsim
