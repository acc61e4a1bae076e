#include "replay/accounting/outcomes.hpp"

#include <algorithm>

namespace overlapsim {

std::vector<StageOutcome> stage_outcomes(const Context& context, const Pacing& pacing) {
  const Graph& graph = context.setup.graph;
  std::vector<StageOutcome> stages(graph.stages.size());
  std::vector<double> ranks(stages.size());
  std::vector<std::size_t> counted_for(stages.size(), graph.programs.size());
  const std::vector<int> program_ranks = ranks_by_program(graph);
  for (std::size_t program = 0; program < graph.programs.size(); ++program) {
    for (const Task& task : graph.programs[program]) {
      StageOutcome& stage = stages[task.stage];
      if (std::exchange(counted_for[task.stage], program) != program) ranks[task.stage] += program_ranks[program];
      stage.communicates = stage.communicates || !task.is<Compute>();
    }
  }
  for (const Plan::Entry& entry : context.plan.entries) {
    if (entry.collective == nullptr || entry.task->is_among_neighbours()) continue;
    StageOutcome& row = stages[entry.task->stage];
    for (const CollectivePlan& plan : entry.collective->plans) {
      row.algorithms.insert(plan.name);
      if (plan.correction.doubt > row.correction.doubt) row.correction = plan.correction;
      for (const Stage& stage : plan.stages)
        row.has_rounds_in_step |= pacing.of(*entry.collective, stage) == Pace::in_step;
    }
  }
  for (std::size_t index = 0; index < stages.size(); ++index) {
    stages[index].name = graph.stages[index];
    stages[index].time = context.tally.stage_time[index] * context.folding.copies() / std::max(1.0, ranks[index]);
    stages[index].largest_message = context.largest_message[index];
  }
  return stages;
}

void fill_with_waiting(Outcome& outcome) {
  TimeParts& parts = outcome.parts;
  const double working = parts.compute + parts.communication_thread + parts.idle;
  const double waiting = parts.exposed > 0 ? std::max(0.0, outcome.time - working) : 0;
  const double in_mpi = std::max(0.0, parts.in_mpi + waiting - parts.exposed);
  for (StageOutcome& stage : outcome.stages) {
    if (stage.communicates && parts.in_mpi > 0) stage.time *= in_mpi / parts.in_mpi;
  }
  parts.in_mpi = in_mpi;
  parts.exposed = waiting;
  parts.writing = std::min(parts.writing, waiting);
  if (working == 0) return;
  for (double* part : {&parts.compute, &parts.communication_thread, &parts.idle})
    *part *= (outcome.time - waiting) / working;
}

}  // namespace overlapsim
