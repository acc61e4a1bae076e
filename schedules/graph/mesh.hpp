#pragma once

#include <vector>

#include "graph/edges.hpp"

namespace overlapsim {

/// An unstructured mesh that nobody has: what a partitioner might make of a square or a cube.
struct Mesh {
  int parts = 1;
  double neighbours = 0;  ///< Of the mean part.
  double bytes = 0;       ///< Of the mean message.
  int dimensions = 3;
  int seed = 0;
};

/// The domain is cut by recursive bisection, so parts with near numbers lie near each other. Each part's centre is
/// then moved at random within it. The nearest pairs of centres are neighbours, and the nearer, the more they send,
/// the same each way. Parts at the domain's edge so have fewer neighbours than those inside.
std::vector<Edges::Row> mesh_edges(const Mesh& mesh);

}  // namespace overlapsim
