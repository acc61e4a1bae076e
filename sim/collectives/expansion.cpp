#include "collectives/expansion.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "collectives/rounds.hpp"
#include "graph/groups.hpp"

namespace overlapsim {
namespace {

/// A task, its plan and its message in flight.
constexpr double operation_bytes = 600;

bool is_expanded(const Task& task) { return is_collective(task.op) && task.measured_time < 0; }

class Expander {
 public:
  Expander(const Graph& graph, const Platform& platform, const Placement& placement)
      : graph_(graph), platform_(platform), placement_(placement) {
    for (const Program& program : graph.programs) {
      for (const Task& task : program) first_tag_ = std::max(first_tag_, task.tag + 1);
    }
  }

  Program expand(int rank) {
    Program program = graph_.program(rank);
    std::map<AxisSet, int> listed;
    std::map<int, std::vector<int>> parts_of_request;
    const int own_tasks = std::ssize(program);
    for (int index = 0; index < own_tasks; ++index) {
      if (!is_expanded(program[index])) continue;
      const AxisSet axes = split_axes(graph_.ranks, program[index].axes);
      const int tag = first_tag_ + tags_.try_emplace({axes, listed[axes]++}, tags_.size()).first->second;
      const std::vector<int> last_round = add_rounds(program, index, rank, tag);
      Task& task = program[index];
      if (task.mode == Mode::blocking) {
        task.op = Op::wait;
        task.waits_for = last_round;
      } else {
        // A post that takes no time, and is no call.
        task.op = Op::compute;
        task.lane = Lane::master;
        task.mode = Mode::blocking;
        parts_of_request[index] = last_round;
      }
    }
    for (int index = 0; index < own_tasks; ++index) {
      std::vector<int> parts;
      for (const int request : program[index].waits_for) {
        const auto found = parts_of_request.find(request);
        if (found == parts_of_request.end()) parts.push_back(request);
        if (found != parts_of_request.end()) parts.insert(parts.end(), found->second.begin(), found->second.end());
      }
      program[index].waits_for = parts;
    }
    return program;
  }

 private:
  /// Returns the tasks of the rank's last round.
  std::vector<int> add_rounds(Program& program, int index, int rank, int tag) const {
    const Task task = program[index];
    const Groups groups(graph_.ranks, task.axes);
    const Algorithm algorithm = choose_algorithm(task, groups.size(), platform_.mpi);
    const Formation formation = form_up(groups.members(rank), algorithm, platform_, placement_);
    const Grid& grid = formation.grid;
    const int place = std::find(formation.members.begin(), formation.members.end(), rank) - formation.members.begin();
    double lead_time = platform_.mpi.latency_of(name_of(task.op, op_names));
    std::vector<int> before;
    for (int number = 0; number < count_rounds(task.op, algorithm, grid); ++number) {
      const Round round = round_of(task.op, algorithm, grid, task.bytes, number);
      std::vector<int> added;
      int last_send = none;
      const auto add = [&](Op op, int peer) {
        if (peer == none) return;
        Task part{.op = op,
                  .name = task.name,
                  .stage = task.stage,
                  .after = before,
                  .after_start = {index},
                  .thread = none,
                  .every = task.every,
                  .phase = task.phase,
                  .bytes = round.bytes,
                  .mode = Mode::detached,
                  .peer = formation.members[peer],
                  .tag = tag};
        if (op == Op::send) {
          // One after another, so that each pays its overhead.
          if (last_send != none) part.after_start = {last_send};
          part.lead_time = std::exchange(lead_time, 0);
          last_send = std::ssize(program);
        }
        added.push_back(std::ssize(program));
        program.push_back(std::move(part));
      };
      if (round.pattern.kind == Pattern::Kind::all_pairs) {
        for (int distance = 1; distance < grid.size(); ++distance) add(Op::recv, grid.neighbour(place, 0, -distance));
        for (int distance = 1; distance < grid.size(); ++distance) add(Op::send, grid.neighbour(place, 0, distance));
      } else {
        add(Op::recv, round.pattern.sender(grid, place));
        add(Op::send, round.pattern.receiver(grid, place));
      }
      if (!added.empty()) before = added;
    }
    return before;
  }

  const Graph& graph_;
  const Platform& platform_;
  const Placement& placement_;
  int first_tag_ = 1;
  std::map<std::pair<AxisSet, int>, int> tags_;
};

void check_size(const Graph& graph, const MpiSpec& mpi, double memory_budget) {
  const std::vector<int> ranks = ranks_by_program(graph);
  double operations = 0;
  for (std::size_t index = 0; index < ranks.size(); ++index) {
    for (const Task& task : graph.programs[index]) {
      operations += ranks[index];
      if (!is_expanded(task)) continue;
      const int size = group_size(graph.ranks, task.axes);
      const Algorithm algorithm = choose_algorithm(task, size, mpi);
      const Grid grid(algorithm == Algorithm::torus ? nearest_cube(size, 3) : Shape{size});
      operations +=
          2.0 * ranks[index] * (algorithm == Algorithm::direct ? size - 1 : count_rounds(task.op, algorithm, grid));
    }
  }
  const double most = std::min<double>(limits::listed_operations, memory_budget / operation_bytes);
  if (operations <= most) return;
  refuse("message by message, a step has {:.3g} operations, past the limit of {:.3g} for this memory: use fewer ranks",
         operations, most);
}

}  // namespace

Graph expand_collectives(const Graph& graph, const Platform& platform, const Placement& placement,
                         double memory_budget) {
  check_size(graph, platform.mpi, memory_budget);
  Graph expanded = graph;
  expanded.programs.clear();
  expanded.program_of.clear();
  Expander expander(graph, platform, placement);
  for (int rank = 0; rank < graph.ranks.size(); ++rank) {
    expanded.programs.push_back(expander.expand(rank));
    expanded.program_of.push_back(rank);
  }
  return expanded;
}

}  // namespace overlapsim
