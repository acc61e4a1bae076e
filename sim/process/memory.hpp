#pragma once

namespace overlapsim {

/// Bytes that this process could still take: the least that the machine, its control group and its limits allow.
double available_memory();

}  // namespace overlapsim
