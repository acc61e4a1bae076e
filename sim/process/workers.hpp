#pragma once

#include <functional>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "input/json.hpp"

namespace overlapsim {

/// What a piece of work gave, or why its input was refused.
struct Answer {
  Json value;
  std::string refusal;
  bool is_too_slow = false;

  bool is_refused() const { return !refusal.empty(); }
};

/// Runs pieces of work side by side, each in a process of its own, since SimGrid's clock is never reset.
struct Workers {
  int count = 0;        ///< 0 for one a core.
  int cpu_seconds = 0;  ///< Work that takes longer is refused; 0 for no limit.
  std::function<void(int done, int all)> on_progress;

  /// Answers come as they are ready. A worker that dies is an error, and ends the others.
  void run(int pieces, const std::function<Json(int)>& work, const std::function<void(int, Answer)>& on_answer) const;

  /// In order. Throws the first refusal.
  std::vector<Json> run_all(int pieces, const std::function<Json(int)>& work) const;
};

}  // namespace overlapsim
