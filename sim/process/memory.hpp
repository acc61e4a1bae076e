#pragma once

namespace overlapsim {

/// Bytes that this process could still take: the least that the machine, its control group and its limits allow.
double available_memory();

/// Has the next few megabytes that this process takes come in huge pages, and keeps them when they are freed. A short
/// run otherwise spends a tenth of its time on page faults. It is only a hint to the system.
void prefer_huge_pages();

}  // namespace overlapsim
