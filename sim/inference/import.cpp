#include "inference/import.hpp"

#include <algorithm>

#include "inference/task_writer.hpp"
#include "inference/tidy.hpp"
#include "inference/trees.hpp"
#include "inference/verdict.hpp"
#include "scenario/migration.hpp"

namespace overlapsim::recorded {
namespace {

Import write_graph(const Population& population, Likeness likeness) {
  Outline outline = outline_of(merge_ranks(population, likeness), population);
  const std::vector<Role> roles = roles_of(outline, population);
  Amounts amounts(outline, population);
  Import made{.grids = population.law.grids};
  std::set<int> left_out =
      population.scales() ? judge_partners(outline, roles, population, amounts, made.notes) : std::set<int>();
  for (const int index : left_out) {
    if (is_surplus(outline.items[index], outline, population)) outline.items[index].work.clear();
  }
  for (int index = 0; index < std::ssize(roles); ++index) {
    if (roles[index].is_idle) left_out.insert(index);
  }
  made.scenario["schedule"] = TaskWriter(outline, population, roles, left_out, amounts).schedule();
  made.account = amounts.account();
  return made;
}

/// Parity can only matter where the order of blocking sends and receives does.
std::vector<Likeness> likenesses_on_grid(const Trace& trace) {
  const auto blocks = [](const Call& call) { return call.kind == Kind::receive && !call.is_request; };
  if (std::ranges::none_of(trace.calls, [&](const Calls& calls) { return std::ranges::any_of(calls, blocks); }))
    return {Likeness::offset};
  return {Likeness::offset, Likeness::parity_on_axis, Likeness::parity_of_sum};
}

double length_of(const Import& made) { return static_cast<double>(json_text(made.scenario).size()); }

/// Of the likenesses that explain them, by the one that leaves the least work to chance, and then by the shortest.
/// Ranks that are set side by side half a step apart can make the right calls, but their work falls into different
/// tasks.
Import write_scaling(std::span<const Trace> traces, const Runner& runner) {
  const Population population(traces, find_grid(traces));
  std::vector<Import> found;
  std::string first_refusal;
  for (const Likeness likeness : likenesses_on_grid(traces.back())) {
    try {
      Import made = write_graph(population, likeness);
      judge_laws(made.account, traces.back().ranks());
      judge_grid(population.law, made.notes);
      try_out(made.scenario["schedule"], made.grids, runner);
      found.push_back(std::move(made));
    } catch (const InputError& error) {
      if (first_refusal.empty()) first_refusal = error.what();
    }
  }
  if (found.empty()) throw InputError(first_refusal);
  return std::ranges::min(found, {}, [](const Import& made) {
    return std::tuple(made.notes.size(), made.account.random_tasks, length_of(made));
  });
}

/// By the likeness that is shortest to write.
Import write_replay(std::span<const Trace> traces, const Runner& runner) {
  // All neighbours up to two places away on three axes.
  constexpr std::size_t most_offsets = 124;
  // A graph on a grid is easier to read and to change than one with lists of peers, and so may be this much longer.
  constexpr double worth_of_a_grid = 1.5;
  const Population population(traces, find_grid(traces));
  std::set<Shape> offsets;
  for (int rank = 0; rank < traces.front().ranks(); ++rank) {
    for (const Call& call : traces.front().calls[rank]) {
      if (call.kind == Kind::send) offsets.insert(population.law.offset(0, rank, call.peer));
    }
  }
  Import best = write_graph(population, Likeness::call);
  double least = worth_of_a_grid * length_of(best);
  for (const Likeness likeness : likenesses_on_grid(traces.front())) {
    if (offsets.empty() || offsets.size() > most_offsets) break;
    Import made = write_graph(population, likeness);
    if (length_of(made) >= least) continue;
    least = length_of(made);
    best = std::move(made);
  }
  try_out(best.scenario["schedule"], best.grids, runner);
  return best;
}

void add_notes(Import& made, const std::vector<Trace>& traces) {
  std::map<std::string, double> left_out;
  for (const Trace& trace : traces) {
    for (const auto& [name, count] : trace.left_out) left_out[name] = std::max(left_out[name], count);
  }
  if (!left_out.empty())
    made.notes.push_back("These are not in the graph, and take no time in it: " + counts_text(left_out) + ".");
}

}  // namespace

Import import_traces(std::vector<Trace> traces, const std::string& platform, const Runner& runner) {
  std::ranges::stable_sort(traces, {}, &Trace::ranks);
  const auto twice = std::ranges::adjacent_find(traces, {}, &Trace::ranks);
  if (twice != traces.end())
    refuse("{} and {} both have {} ranks: give one recording of each size", twice->origin, twice[1].origin,
           twice->ranks());
  const bool scales = traces.size() > 1;
  std::vector<std::string> sizes;
  for (Trace& trace : traces) {
    settle_chance(trace);
    find_trees(trace, scales);
    buffer_unsafe_sends(trace);
    simplify_tags(trace);
    sizes.push_back(std::to_string(trace.ranks()));
  }
  Import made = scales ? write_scaling(traces, runner) : write_replay(traces, runner);
  Json schedule = made.scenario["schedule"];
  // A program without threads gains nothing from more of them, and `advise` must not think so.
  if (traces.back().threads == 1) schedule["thread_scaling"] = {{"1", 1}};
  add_notes(made, traces);
  if (!made.notes.empty()) schedule["notes"] = made.notes;
  if (!traces.back().changed.empty())
    made.notes.push_back("Some calls are simulated as the nearest thing that a schedule has: " +
                         counts_text(traces.back().changed) + ".");
  Json job{{"ranks_per_node", 1}, {"threads", traces.back().threads}};
  if (scales) job["nodes"] = traces.back().ranks();
  made.scenario = {{"format", scenario_format},
                   {"description", fmt::format("A program as it was recorded on {} ranks", joined(sizes))},
                   {"platform", platform},
                   {"job", job},
                   {"schedule", schedule}};
  return made;
}

}  // namespace overlapsim::recorded
