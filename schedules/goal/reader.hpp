#pragma once

#include <istream>
#include <string>

#include "graph/graph.hpp"

namespace overlapsim {

/// Reads GOAL (Hoefler, Siebert and Lumsdaine, ICPP 2009) as a stream, into a program for each rank.
/// `origin` names the text in messages.
void read_goal(std::istream& stream, const std::string& origin, Graph& graph);

}  // namespace overlapsim
