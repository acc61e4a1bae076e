#pragma once

namespace overlapsim {

/// One function for each alternative of a variant, for std::visit. A missing one fails to build.
template <class... Functions>
struct Overloaded : Functions... {
  using Functions::operator()...;
};

template <class... Functions>
Overloaded(Functions...) -> Overloaded<Functions...>;

}  // namespace overlapsim
