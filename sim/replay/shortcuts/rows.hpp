#pragma once

#include "replay/setup.hpp"

namespace overlapsim {

/// How many ranks in a row are alike within their node, or 1. A row is the ranks along the grid's fastest axis.
///
/// Take 64x50x40 ranks at 128 a node. Each row lies on one node, and so do the rows beside it. Its 64 ranks then send
/// the same bytes to the same nodes, whatever the count of nodes and their routes, and the first stands for all.
int alike_row_length(const Setup& setup);

}  // namespace overlapsim
