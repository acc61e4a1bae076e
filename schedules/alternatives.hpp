#pragma once

#include <array>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/grid.hpp"
#include "base/names.hpp"

namespace overlapsim {

/// A new value for one of the schedule's keys.
struct Edit {
  struct LeaveOut {};

  std::string path;                                         ///< From the schedule, as "depth" or "parameters.n".
  std::variant<LeaveOut, int, Shape, std::string> value{};  ///< Text is as a user would give it to `--set`.
};

using Edits = std::vector<Edit>;

/// How a schedule, as it is written, follows a change in the size of the job.
struct Scaling {
  std::string ranks_key{};  ///< The key that fixes the ranks. Empty if none does, or if it must stay.
  double ranks = 0;         ///< As that key fixes them.
  Edits to_follow_job{};    ///< These hand the ranks over to the job. Weak scaling stays weak, and strong strong.
  /// What the keys imply of the problem without saying it. It is spelt out if a change leaves nothing to imply it.
  Edits implied{};
};

/// Another way to solve the same problem.
struct Alternative {
  Edits edits;      ///< What a user would do differently.
  Edits resplit{};  ///< These divide the ranks of the same nodes anew.
};

/// Ways that exclude each other, such as the values of one key.
using Alternatives = std::vector<Alternative>;

/// What `advise` may try.
struct Leeway {
  std::vector<Alternatives> choices;
  /// These keep the whole problem while the job's ranks change. Absent if nothing can.
  std::optional<Edits> for_other_ranks{};
  /// Whether other ranks may yet have another problem, so that the workloads must be compared.
  bool may_change_with_ranks = false;
  /// Ways to call MPI_Test during compute, for where messages move only inside MPI.
  Alternatives polling{};
  /// Each program is so many equal parts in a row, so the first can stand for them in a rough trial.
  int equal_parts = 1;
};

/// The times between polls that are worth a try, the rarest first.
inline constexpr std::array poll_intervals{"1 ms", "100 us", "10 us"};

/// For a generator with a `poll_every`, which counts once `nonblocking` is set.
inline Alternatives polling_with(const Edit& nonblocking) {
  Alternatives alternatives;
  for (const char* interval : poll_intervals) alternatives.push_back({{nonblocking, {"poll_every", interval}}});
  return alternatives;
}

template <class Values>
Alternatives values_of(const std::string& path, const Values& values) {
  Alternatives alternatives;
  for (const auto& value : values) alternatives.push_back({{{path, value}}});
  return alternatives;
}

template <class Enum>
Alternatives names_of(const std::string& path, const Names<Enum>& names) {
  Alternatives alternatives;
  for (const auto& named : names) alternatives.push_back({{{path, named.first}}});
  return alternatives;
}

}  // namespace overlapsim
