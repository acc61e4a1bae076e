#pragma once

#include <stdexcept>
#include <utility>

#include <fmt/core.h>

namespace overlapsim {

/// The user's input is at fault. The message names the key or task, and the mend.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> message, Args&&... args) {
  throw InputError(fmt::format(message, std::forward<Args>(args)...));
}

}  // namespace overlapsim
