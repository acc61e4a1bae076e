#pragma once

#include <string>
#include <string_view>

namespace overlapsim {

/// Held in seconds, bytes, bytes a second, flop and flop a second.
enum class Dimension { time, size, bandwidth, flops, speed };

/// "100 Gb/s" is 12.5e9. Throws InputError, which does not say where the text came from.
double parse_quantity(std::string_view text, Dimension dimension);

/// The dimension that a unit has, such as "GB/s". Throws InputError if it is none.
Dimension dimension_of(std::string_view unit);

/// 1.27e-6 is "1.27 us".
std::string quantity_text(double value, Dimension dimension, int digits = 4);

/// "s", "B/s" and so on.
std::string base_unit(Dimension dimension);

/// "time", "size" and so on.
std::string dimension_name(Dimension dimension);

/// A quantity as users write it, for messages.
std::string example_quantity(Dimension dimension);

}  // namespace overlapsim
