#pragma once

#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "graph/graph.hpp"
#include "input/form.hpp"

namespace overlapsim {

/// All that a generator is told of the job.
struct JobSize {
  int ranks = 0;  ///< 0 if the job leaves it to the schedule.
  int ranks_per_node = 1;
  int threads = 1;  ///< That can compute.
};

/// As `--set` takes them: "schedule.depth=2".
using Settings = std::vector<std::string>;

/// Alternatives that leave the problem as it is, for `advise` to try.
using Knob = std::vector<Settings>;

struct Schedule {
  Graph graph;
  bool stays_linear = false;  ///< Whether the default mapping must be `linear`.
  std::map<std::string, std::variant<double, std::string>> facts;
  std::vector<std::string> notes;
  std::vector<Knob> knobs;

  /// These keep the problem whole while the ranks change, and have the split chosen. Empty if that cannot be done.
  Settings for_other_ranks;
};

/// Parameters in, graph out.
class Generator {
 public:
  virtual ~Generator() = default;

  /// Binds the generator's keys to its members, or to the graph.
  virtual void declare(Form& form, Graph& graph) = 0;
  /// `form` has been read.
  virtual void generate(const Form& form, const JobSize& job, Schedule& schedule) = 0;
};

// Keys and knobs that generators share.
void declare_efficiency(Form& form, Graph& graph, double realistic);
void declare_alltoall(Form& form, Algorithm& algorithm);
Knob knob(const std::string& key, const std::vector<std::string>& values);
Knob split_knob(const std::vector<Shape>& splits);
Knob alltoall_knob();
std::string list_text(const Shape& shape);

/// All ways to write `count` as a product of `axes` factors, in order.
std::vector<Shape> factorings(int count, int axes);

/// The job's ranks, for a generator whose split is left out.
int ranks_to_split(const JobSize& job);

}  // namespace overlapsim
