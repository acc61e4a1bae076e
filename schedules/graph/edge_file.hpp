#pragma once

#include <string>
#include <vector>

#include "graph/edges.hpp"

namespace overlapsim {

/// A table with the columns from, to and bytes.
std::vector<Edges::Row> read_edge_file(const std::string& path, int ranks);

}  // namespace overlapsim
