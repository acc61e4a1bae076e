#pragma once

#include <algorithm>
#include <vector>

#include "graph/graph.hpp"

namespace overlapsim {

/// Tells whether two ranks have the same program, with the same figures.
class SameWork {
 public:
  explicit SameWork(const Graph& graph) : graph_(graph) {
    for (const Program& program : graph.programs) {
      auto& own = figures_.emplace_back();
      for (const Task& task : program) {
        for (const RankFigure& figure : task.by_rank) own.push_back(&figure);
      }
    }
  }

  bool operator()(int rank, int other) const {
    const auto is_same = [&](const RankFigure* figure) { return figure->of(rank) == figure->of(other); };
    return graph_.program_index(rank) == graph_.program_index(other) &&
           std::ranges::all_of(figures_[graph_.program_index(rank)], is_same);
  }

 private:
  const Graph& graph_;
  std::vector<std::vector<const RankFigure*>> figures_;  ///< By program.
};

}  // namespace overlapsim
