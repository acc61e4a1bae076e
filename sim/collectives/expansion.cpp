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

bool is_expanded(const Task& task) { return task.is<Collective>() && !task.as<Collective>().measured_time; }

class Expander {
 public:
  Expander(const Graph& graph, const Platform& platform, const Placement& placement)
      : graph_(graph), platform_(platform), placement_(placement), first_tag_(first_free_tag(graph)) {}

  Program expand(int rank) {
    Program program = graph_.program(rank);
    std::map<AxisSet, int> listed;
    std::map<int, std::vector<int>> parts_of_request;
    const int own_tasks = std::ssize(program);
    for (int index = 0; index < own_tasks; ++index) {
      if (!is_expanded(program[index])) continue;
      const AxisSet axes = split_axes(graph_.ranks, program[index].as<Collective>().axes);
      const Tag tag = first_tag_ + tags_.try_emplace({axes, listed[axes]++}, tags_.size()).first->second;
      const std::vector<int> last_round = add_rounds(program, index, rank, tag);
      Task& task = program[index];
      if (task.mode == Mode::blocking) {
        task.action = Wait{last_round};
      } else {
        // A post that takes no time, and is no call.
        task.action = Compute{.lane = Lane::master};
        task.mode = Mode::blocking;
        parts_of_request[index] = last_round;
      }
    }
    for (int index = 0; index < own_tasks; ++index) {
      Wait* wait = program[index].if_is<Wait>();
      if (wait == nullptr) continue;
      std::vector<int> parts;
      for (const int request : wait->requests) {
        const auto found = parts_of_request.find(request);
        if (found == parts_of_request.end()) parts.push_back(request);
        if (found != parts_of_request.end()) parts.insert(parts.end(), found->second.begin(), found->second.end());
      }
      wait->requests = parts;
    }
    return program;
  }

 private:
  /// Returns the tasks of the rank's last round.
  std::vector<int> add_rounds(Program& program, int index, int rank, Tag tag) const {
    const Task task = program[index];
    const auto& collective = task.as<Collective>();
    const Groups groups(graph_.ranks, collective.axes);
    const Algorithm algorithm = choose_algorithm(collective, groups.size(), platform_.mpi);
    const Formation formation = form_up(groups.members(rank), algorithm, platform_, placement_);
    const Grid& grid = formation.grid;
    const int place = std::find(formation.members.begin(), formation.members.end(), rank) - formation.members.begin();
    double lead_time = platform_.mpi.latency_of(op_name(task.action));
    std::vector<int> before;
    for (int number = 0; number < count_rounds(collective.op, algorithm, grid); ++number) {
      const Round round = round_of(collective.op, algorithm, grid, collective.bytes, number);
      std::vector<int> added;
      int last_started = index;
      const auto add = [&](Action action, int started) {
        added.push_back(std::ssize(program));
        program.push_back(
            {std::move(action), Mode::detached, task.name, task.stage, none, task.rhythm, before, {started}});
      };
      const auto receive = [&](int peer) {
        if (peer != none) add(Receive{round.bytes, formation.members[peer], tag}, index);
      };
      // One after another, so that each pays its overhead.
      const auto send = [&](int peer) {
        if (peer == none) return;
        add(Send{round.bytes, formation.members[peer], tag, std::exchange(lead_time, 0)}, last_started);
        last_started = added.back();
      };
      if (round.pattern.kind == Pattern::Kind::all_pairs) {
        for (int distance = 1; distance < grid.size(); ++distance) receive(grid.neighbour(place, 0, -distance));
        for (int distance = 1; distance < grid.size(); ++distance) send(grid.neighbour(place, 0, distance));
      } else {
        receive(round.pattern.sender(grid, place));
        send(round.pattern.receiver(grid, place));
      }
      if (!added.empty()) before = added;
    }
    return before;
  }

  const Graph& graph_;
  const Platform& platform_;
  const Placement& placement_;
  Tag first_tag_;
  std::map<std::pair<AxisSet, int>, int> tags_;
};

void check_size(const Graph& graph, const MpiSpec& mpi, double memory_budget) {
  const std::vector<int> ranks = ranks_by_program(graph);
  double operations = 0;
  for (std::size_t index = 0; index < ranks.size(); ++index) {
    for (const Task& task : graph.programs[index]) {
      operations += ranks[index];
      if (!is_expanded(task)) continue;
      const auto& collective = task.as<Collective>();
      const int size = group_size(graph.ranks, collective.axes);
      const Algorithm algorithm = choose_algorithm(collective, size, mpi);
      const Grid grid(algorithm == Algorithm::torus ? nearest_cube(size, 3) : Shape{size});
      operations += 2.0 * ranks[index] *
                    (algorithm == Algorithm::direct ? size - 1 : count_rounds(collective.op, algorithm, grid));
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
