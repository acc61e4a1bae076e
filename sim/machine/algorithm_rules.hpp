#pragma once

#include <map>
#include <optional>
#include <vector>

#include "graph/actions.hpp"
#include "input/form.hpp"

namespace overlapsim {

/// A row of an MPI library's table. It fits a call that meets all of its conditions.
struct AlgorithmRule {
  Algorithm algorithm = Algorithm::direct;
  double segment = 0;  ///< A broadcast that can goes in pieces of this size; 0 for one piece.
  int ranks_from = 1;
  int ranks_below = std::numeric_limits<int>::max();
  double bytes_from = 0;
  double bytes_up_to = unlimited;
  double bytes_below = unlimited;
  double bytes_times_ranks_below = unlimited;
  double bytes_over_ranks_below = unlimited;
  std::optional<bool> power_of_two{};
  std::optional<bool> blocking{};
  std::optional<bool> alltoallv{};

  bool fits(int ranks, double bytes, bool is_blocking) const;
};

/// For each operation, the first rule that fits holds.
using AlgorithmTable = std::map<CollectiveOp, std::vector<AlgorithmRule>>;

/// Declares a list of rules under each operation's name. Reading appends to `table`.
void declare_algorithms(Form& form, AlgorithmTable& table);

/// The keys that set a few switch points without a table.
struct SwitchPoints {
  std::optional<double> bruck_up_to;
  std::optional<double> direct_up_to;
  std::optional<double> ring_from;

  /// They cover every call of their operation, so they replace its rules.
  void write_into(AlgorithmTable& table) const;
};

}  // namespace overlapsim
