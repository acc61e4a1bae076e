#pragma once

#include <string>
#include <vector>

#include "machine/host_ranks.hpp"
#include "machine/placement.hpp"

namespace overlapsim {

/// A file that says where each rank runs. A fault in it is refused with its line number.
class RankMap {
 public:
  /// `origin` names the text in messages.
  RankMap(std::string text, MapFormat format, const RankCounts& job, std::string origin);

  /// How many it uses: more than the ranks need, if some are not full.
  int nodes() const { return nodes_; }

  /// The box that holds its coordinates. Empty if it has none.
  const Shape& bounds() const { return bounds_; }

  /// The block's node for each rank. `hosts` is for host files, and may be empty.
  std::vector<int> place(const Allocation& allocation, const std::vector<std::string>& hosts) const;

 private:
  std::string text_;
  MapFormat format_;
  std::string origin_;
  std::vector<HostEntry> hosts_by_rank_;
  int nodes_ = 0;
  Shape bounds_;
};

/// The hosts of a host file, each once, in the file's order.
std::vector<std::string> read_hosts(const std::filesystem::path& file);

/// Without `hosts`, a Slurm map names its hosts node0, node1 and so on.
std::string write_rank_map(const Placement& placement, MapFormat format, const std::vector<std::string>& hosts);

}  // namespace overlapsim
