#pragma once

#include <array>
#include <memory>
#include <vector>

#include "graph/actions.hpp"

namespace overlapsim {

/// The numbers of a task that can differ among the ranks of one program.
enum class TaskFigure { work, flops, memory_traffic, working_set, bytes, peer_offset, tag };

/// What users write it under, in a task with this action.
inline const char* figure_key(TaskFigure figure, const Action& action) {
  constexpr std::array keys{"work", "flops", "memory_traffic", "working_set", "bytes", "to", "tag"};
  const bool is_source = figure == TaskFigure::peer_offset && std::holds_alternative<Receive>(action);
  return is_source ? "from" : keys.at(static_cast<std::size_t>(figure));
}

/// One such number, on each rank. The action itself holds an amount's mean over the ranks that run the task. Sums over
/// ranks can so ignore the table, and a study that halves the action's work halves every rank's.
struct RankFigure {
  TaskFigure figure;
  std::shared_ptr<const std::vector<double>> values;  ///< By rank, or one for all.
  double mean = 0;

  bool is_amount() const { return figure != TaskFigure::peer_offset && figure != TaskFigure::tag; }
  double of(int rank) const { return (*values)[values->size() == 1 ? 0 : rank]; }

  template <class Kind>
  void apply(Kind& action, int rank) const {
    if (double* amount = amount_in(action)) *amount = of(rank) * (*amount / mean);
    if constexpr (std::is_same_v<Kind, Send>) apply_address(action.to, action.tag, rank);
    if constexpr (std::is_same_v<Kind, Receive>) apply_address(action.from, action.tag, rank);
  }

  /// Null unless the figure is an amount that the action has.
  template <class Kind>
  double* amount_in(Kind& action) const {
    if constexpr (std::is_same_v<Kind, Compute>) {
      if (figure == TaskFigure::work) return &action.cost.work;
      if (figure == TaskFigure::flops) return &action.cost.flops;
      return figure == TaskFigure::memory_traffic ? &action.cost.memory_traffic : &action.working_set;
    } else if constexpr (requires { action.bytes; }) {
      if (figure == TaskFigure::bytes) return &action.bytes;
    }
    return nullptr;
  }

 private:
  void apply_address(int& peer, Tag& tag, int rank) const {
    if (figure == TaskFigure::peer_offset) peer = rank + static_cast<int>(of(rank));
    if (figure == TaskFigure::tag) tag = static_cast<Tag>(of(rank));
  }
};

}  // namespace overlapsim
