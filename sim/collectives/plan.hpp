#pragma once

#include <string>
#include <tuple>

#include "collectives/correction.hpp"
#include "collectives/stage.hpp"

namespace overlapsim {

/// All that a member's plan depends on of its group.
struct Census {
  int ranks = 1;
  int nodes = 1;
  int ranks_here = 1;      ///< On the member's own node.
  bool is_even = true;     ///< Whether all its nodes hold as many.
  Shape box{};             ///< That the `torus` algorithm takes it for.
  bool fills_box = false;  ///< Whether its nodes really are that box, with no side above the root of their number.

  bool operator<(const Census& other) const {
    return std::tie(ranks, nodes, ranks_here, is_even, box, fills_box) <
           std::tie(other.ranks, other.nodes, other.ranks_here, other.is_even, other.box, other.fills_box);
  }
};

/// What a member goes through in one call. It passes over the stages whose teams it is not in.
struct CollectivePlan {
  std::string name;  ///< Of what runs, the same for all members.
  Stages stages;
  Correction correction{};
};

/// Whether the network runs the call by itself.
bool is_offloaded(const Collective& collective, bool is_blocking, const MpiSpec& mpi);

CollectivePlan plan_collective(const Collective& collective, bool is_blocking, const Census& census, const MpiSpec& mpi,
                               int job_ranks);

/// For a collective whose messages are listed. Its one team is all the job's ranks.
CollectivePlan plan_listed(const Collective& collective, bool is_blocking, const Edges& edges, const MpiSpec& mpi,
                           int job_ranks);

}  // namespace overlapsim
