#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "input/json.hpp"
#include "machine/platform.hpp"

namespace overlapsim {

/// A bundled platform goes by a bare name. Anything with a dot or a slash is a path.
bool is_platform_name(const std::string& text);

/// A name, a path or an object, with all that it extends merged in. The files that it reads are added to `files`.
Json resolve_platform(const Json& platform, std::vector<std::filesystem::path>* files = nullptr);

/// The same for resolved platforms that have the same figures, however they are named, ordered or spelt.
std::string fingerprint(const Json& platform);

/// Puts the rules of the platform's MPI library after its own.
void add_library_rules(MpiSpec& mpi);

/// The paths whose source calls them an estimate, or borrowed from another machine.
std::set<std::string> estimated_keys(const Json& platform);

}  // namespace overlapsim
