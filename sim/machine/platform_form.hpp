#pragma once

#include "machine/platform.hpp"

namespace overlapsim {

void declare_platform(Form& form, Platform& platform);

}  // namespace overlapsim
