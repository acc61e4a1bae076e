#pragma once

#include <optional>

#include "machine/topology.hpp"

// Tofu (Ajima, Sumimoto and Shimizu, IEEE Computer 42(11), 2009). Its units lie on the axes X, Y and Z, and the nodes
// of a unit on a, b and c. A job sees rings, each of which is folded into several of those six.
namespace overlapsim {

/// A job's box on the physical axes X, Y, Z, a, b and c.
struct TofuBox {
  Shape extents;
  Shape job_axis;  ///< That each of them serves.
};

bool is_tofu(const NetworkSpec& network);

/// Three axes take X with a, Y with b, and Z with c. Fewer take whichever make the box nearest a cube. Absent if the
/// machine has no room for that.
std::optional<TofuBox> fold_into_tofu(const NetworkSpec& network, const Shape& block);

std::unique_ptr<Topology> make_tofu(const NetworkSpec& network, const Shape& block);

}  // namespace overlapsim
