#pragma once

#include "replay/setup.hpp"

namespace overlapsim {

/// Whether a step's exchanges keep some link between switches much busier than any link of a node. The routes must be
/// adaptive.
bool has_narrow_links(const Setup& setup);

}  // namespace overlapsim
