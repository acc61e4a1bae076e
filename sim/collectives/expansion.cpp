#include "collectives/expansion.hpp"

#include <algorithm>
#include <map>

#include "base/limits.hpp"
#include "collectives/lowering.hpp"

namespace overlapsim {
namespace {

class Expander {
 public:
  Expander(const Graph& graph, const Platform& platform, const Placement& placement)
      : graph_(graph), mpi_(platform.mpi), lowering_(graph, platform, placement), first_tag_(first_free_tag(graph)) {}

  void check() {
    const std::vector<int> ranks = ranks_by_program(graph_);
    double operations = 0;
    for (std::size_t index = 0; index < ranks.size(); ++index) {
      for (const Task& task : graph_.programs[index])
        operations += ranks[index] * (1 + (task.is<Collective>() ? 2 * lowering_.lower(task).sends() : 0));
    }
    lowering_.check_matches();
    if (operations <= limits::listed_operations) return;
    refuse("written out rank by rank, a step has {:.3g} operations, past the limit of {}: use fewer ranks", operations,
           limits::listed_operations);
  }

  Program expand(int rank) {
    Program program;
    for (const Task& task : graph_.program(rank)) program.push_back(settled(task, rank));
    std::map<int, int> listed;
    std::map<int, std::vector<int>> parts_of_request;
    const int own_tasks = std::ssize(program);
    for (int index = 0; index < own_tasks; ++index) {
      if (!program[index].is<Collective>()) continue;
      const Lowering::Kind& kind = lowering_.lower(program[index]);
      const Tag tag =
          first_tag_ + tags_.try_emplace({kind.channel, listed[kind.channel]++}, tags_.size()).first->second;
      std::vector<int> last_round;
      for (const Stage& stage : kind.plan_of(rank).stages) {
        if (const auto team = kind.team_of(rank, stage)) add_stage(program, index, stage, *team, tag, last_round);
      }
      Task& task = program[index];
      if (task.mode == Mode::blocking) {
        task.action = Wait{last_round};
      } else {
        task.action = Compute{.lane = Lane::master};  // A post that takes no time.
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
  /// `last_round` holds the tasks of the last round that the rank had a part in.
  void add_stage(Program& program, int index, const Stage& stage, const Team& team, Tag tag,
                 std::vector<int>& last_round) const {
    const Task task = program[index];
    const auto add = [&](Action action, int started) {
      const Mode mode = std::holds_alternative<Compute>(action) ? Mode::blocking : Mode::detached;
      program.push_back({std::move(action), mode, task.name, task.stage, none, task.rhythm, last_round, {started}});
      return static_cast<int>(program.size()) - 1;
    };
    const auto [first, end] = stage.rounds_of(team.place);
    for (int number = first; number < end; ++number) {
      const Round round = stage.round(number);
      std::vector<int> added;
      double received = 0;
      for (const auto& [peer, share] : round.pattern.receives(team.place)) {
        added.push_back(add(Receive{round.bytes * share, team.rank_at(peer), tag}, index));
        received += share;
      }
      // One after another, so that each pays its overhead.
      int last_started = index;
      for (const auto& [peer, share] : round.pattern.sends(team.place)) {
        added.push_back(last_started = add(Send{round.bytes * share, team.rank_at(peer), tag}, last_started));
      }
      if (added.empty()) continue;
      last_round = added;
      const double local_work = round.local_seconds(received, mpi_);
      if (local_work > 0) last_round = {add(Compute{{.work = local_work * graph_.speed_up(1)}, Lane::master}, index)};
    }
  }

  const Graph& graph_;
  const MpiSpec& mpi_;
  Lowering lowering_;
  Tag first_tag_;
  std::map<std::pair<int, int>, int> tags_;
};

}  // namespace

Graph expand_collectives(const Graph& graph, const Platform& platform, const Placement& placement) {
  Expander expander(graph, platform, placement);
  expander.check();
  Graph expanded = graph;
  expanded.programs.clear();
  expanded.program_of.clear();
  for (int rank = 0; rank < graph.ranks.size(); ++rank) {
    expanded.programs.push_back(expander.expand(rank));
    expanded.program_of.push_back(rank);
  }
  return expanded;
}

}  // namespace overlapsim
