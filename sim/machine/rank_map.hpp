#pragma once

#include <string>
#include <vector>

#include "machine/placement.hpp"

namespace overlapsim {

/// The block's node for each rank, from the mapping's file. A fault is refused with its line number.
std::vector<int> read_rank_map(const Mapping& mapping, const Allocation& allocation);

/// The same from text; `origin` names it in messages. `hosts` is for Slurm, and may be empty.
std::vector<int> parse_rank_map(std::string_view text, MapFormat format, const Allocation& allocation,
                                const std::vector<std::string>& hosts, const std::string& origin);

/// One name a line, as `scontrol show hostnames` prints them.
std::vector<std::string> read_hosts(const std::filesystem::path& file);

/// Without `hosts`, a Slurm map names its hosts node0, node1 and so on.
std::string write_rank_map(const Placement& placement, MapFormat format, const std::vector<std::string>& hosts);

}  // namespace overlapsim
