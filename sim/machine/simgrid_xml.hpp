#pragma once

#include <string>
#include <string_view>

#include "input/json.hpp"

namespace overlapsim {

/// The one `<cluster>` of a SimGrid platform file, as a platform of ours. What we cannot honour is refused by name.
Json platform_from_simgrid_xml(std::string_view xml, const std::string& origin);

}  // namespace overlapsim
