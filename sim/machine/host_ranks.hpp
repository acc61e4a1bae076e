#pragma once

#include <string>
#include <vector>

#include "machine/host_file.hpp"

namespace overlapsim {

/// What a job asks of its rank map.
struct RankCounts {
  int ranks = 0;
  int ranks_per_node = 1;  ///< The most.
  int nodes = 0;           ///< 0 leaves it to the map.
};

/// For each rank, the entry that it runs on. Entries are filled in turn, as a launcher fills them, each up to its
/// slots and no host past `ranks_per_node`. Hosts that stand once each, without counts, are the job's nodes.
std::vector<int> deal_ranks(const std::vector<HostEntry>& entries, const RankCounts& job, const std::string& origin);

}  // namespace overlapsim
