#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace overlapsim {

/// One mention of a host.
struct HostEntry {
  std::string name;
  int line = 0;
  int slots = 0;           ///< 0 if the file gives no count.
  bool wraps = false;      ///< Whether the launcher comes back to it for more ranks, as MPICH's does with "host:4".
  bool is_pinned = false;  ///< Whether it names its rank, which then cannot go on to another entry.
};

/// The host files of Slurm, Open MPI, MPICH, PBS and Grid Engine, with ranges such as "n[01-04,9]" written out. An Open
/// MPI rank file gives one slot for each rank, in the order of the ranks. `origin` names the text in messages.
std::vector<HostEntry> parse_host_file(std::string_view text, const std::string& origin);

/// The same for names that differ in case or leading zeros alone. It sorts node9 before node10.
std::string host_key(std::string_view name);

}  // namespace overlapsim
