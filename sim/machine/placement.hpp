#pragma once

#include <memory>
#include <vector>

#include "machine/layout.hpp"
#include "machine/mapping.hpp"
#include "machine/tenancy.hpp"
#include "machine/topology.hpp"

namespace overlapsim {

/// Where each rank of a job runs.
struct Placement {
  Mapping mapping;
  Allocation allocation;
  std::shared_ptr<const Topology> topology;
  std::vector<int> node_of;  ///< In the topology's numbering, which may reach past the block.
  Tenancy tenancy;

  /// For a network with other figures, but the same wiring.
  void rewire(const NetworkSpec& network) {
    topology = make_topology(tenancy.thinned(network), allocation.block.extents());
  }

  /// Of a rank, in the block's numbering.
  int block_node(int rank) const { return allocation.block.point(topology->nodes().coordinates(node_of[rank])); }
};

/// Fills in the job's threads. Refuses what a node cannot hold.
Job complete_job(Job job, const Platform& platform);

Placement place_ranks(const Platform& platform, Job job, const RankGrid& ranks);

}  // namespace overlapsim
