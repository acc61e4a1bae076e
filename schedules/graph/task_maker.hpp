#pragma once

#include <map>
#include <vector>

#include "schedules/graph/group_maker.hpp"
#include "schedules/graph/task_form.hpp"

namespace overlapsim {

/// Makes the tasks that a written one stands for. Amounts and peers that differ by rank go into tables of one task. Any
/// other number that differs, such as a collective's bytes, makes a task for each of its values.
class TaskMaker {
 public:
  struct Variant {
    Task task;
    const RankSet* ranks = nullptr;  ///< Null for all.
  };

  TaskMaker(RankScope& ranks, Graph& graph, std::optional<int> steps)
      : ranks_(ranks), graph_(graph), form_(ranks.scope(), graph.ranks, steps), groups_(ranks, graph) {}

  std::vector<Variant> make(const Value& object, const RankSet* runners);

 private:
  struct Varying {
    std::string key;
    std::optional<TaskFigure> figure;  ///< Absent where no table can hold it.
    RankScope::Column values;
  };
  /// What a column is on one set of ranks.
  struct Survey {
    std::vector<int> suspects;  ///< If its values are valid on these, all are.
    RankScope::Column table;    ///< Null if it is an amount or a tag that is the same on all.
    double mean = 0;
  };

  const std::vector<std::string>& varying_keys(const Value& object);
  RankScope::Column listed_column(const Value& list, const std::string& key, const RankSet& runners);
  Task make_variant(const Value& object, const std::vector<Varying>& varying, const RankSet& runners,
                    const RankSet& own);
  Task read_on(const Value& object, const RankSet& runners, int rank);
  const Survey& survey(const Value& place, const Varying& varying, const RankSet& ranks);

  RankScope& ranks_;
  Graph& graph_;
  TaskForm form_;
  GroupMaker groups_;
  std::map<const Json*, std::vector<std::string>> varying_keys_;
  std::map<std::tuple<RankScope::Column, const RankSet*, std::optional<TaskFigure>>, Survey> surveys_;
};

}  // namespace overlapsim
