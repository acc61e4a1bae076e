#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace overlapsim::recorded {

/// The compiler that lies beside the command's launcher, as mpicc.mpich does beside mpirun.mpich, or else mpicc.
std::string compiler_for(const std::vector<std::string>& command);

/// Builds the recorder in `folder`, which must be new or empty, and runs the command under it. Returns the command's
/// exit status, or 128 and the signal that ended it.
int record(const std::vector<std::string>& command, const std::string& compiler, const std::filesystem::path& folder);

}  // namespace overlapsim::recorded
