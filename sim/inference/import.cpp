#include "inference/import.hpp"

#include <algorithm>

#include "inference/task_writer.hpp"
#include "inference/tidy.hpp"
#include "inference/trees.hpp"
#include "report/table.hpp"
#include "scenario/migration.hpp"
#include "scenario/settings.hpp"
#include "scenario/simulation.hpp"

namespace overlapsim::recorded {
namespace {

// Past these, several traces are not scaled: the share of the calls or bytes whose partners follow no law, and the
// mean errors of the laws.
constexpr double most_unexplained = 0.05;
constexpr double most_error_of_bytes = 0.1;
constexpr double most_error_of_work = 0.3;

/// A rank's compute below so many seconds in all is mostly the noise of the clocks.
constexpr double least_judged_work = 0.05;

constexpr const char* advice =
    "Import one recording alone to replay it. To scale, record the same input for the same steps at each size, with "
    "3 or more ranks along each axis in the largest";

bool is_explained(const Item& item, const Role& role, const std::vector<Item>& items) {
  if (item.call.kind == Kind::wait) {
    return role.conditions || std::ranges::all_of(item.awaited, [&](const Item::Awaited& each) {
             return items[each.item].parts.size() == item.parts.size();
           });
  }
  if (item.call.kind == Kind::collective) return role.conditions && role.root && (role.axes || role.is_one_group);
  return item.call.kind == Kind::end || (role.conditions && role.offset);
}

/// With the requests that they wait for, and the other ends of their messages.
std::set<int> unexplained_items(const std::vector<Item>& items, const std::vector<Role>& roles) {
  std::set<int> found;
  std::vector<int> next;
  for (int index = 0; index < std::ssize(items); ++index) {
    if (!roles[index].is_idle && !is_explained(items[index], roles[index], items)) next.push_back(index);
  }
  while (!next.empty()) {
    const int index = next.back();
    next.pop_back();
    if (!found.insert(index).second) continue;
    for (const auto& partner : items[index].partners) next.push_back(partner.first);
    for (const Item::Awaited& each : items[index].awaited) next.push_back(each.item);
  }
  return found;
}

/// Returns a note if some are left out, though too few to refuse.
std::string judge_partners(const Outline& outline, const std::vector<Role>& roles, const std::set<int>& unexplained,
                           const Amounts& amounts) {
  const std::vector<Account::Totals>& recorded = amounts.account().recorded;
  const std::vector<ItemStages> stages = stages_of(outline);
  std::vector<Account::Totals> doubtful(recorded.size());
  std::set<std::string> names;
  for (int index = 0; index < std::ssize(outline.items); ++index) {
    if (!unexplained.contains(index) && !roles[index].has_one_witness) continue;
    const Item& item = outline.items[index];
    const std::vector<Account::Totals> traffic = amounts.traffic_of(item);
    for (std::size_t trace = 0; trace < traffic.size(); ++trace) {
      doubtful[trace].calls += item.runs * traffic[trace].calls;
      doubtful[trace].bytes += item.runs * traffic[trace].bytes;
    }
    if (names.size() < 6) names.insert(stages[index].call);
  }
  double share = 0;
  for (std::size_t trace = 0; trace < recorded.size(); ++trace) {
    share = std::max({share, doubtful[trace].calls / std::max(1.0, recorded[trace].calls),
                      doubtful[trace].bytes / std::max(1.0, recorded[trace].bytes)});
  }
  const std::string where = joined({names.begin(), names.end()});
  if (share > most_unexplained) {
    refuse(
        "these recordings cannot be scaled: for {} of the calls or bytes, no law says who sends to whom at all their "
        "sizes (in {}). {}",
        percent_text(share), where, advice);
  }
  if (unexplained.empty()) return "";
  return fmt::format(
      "Up to {} of the calls or bytes follow no law from one size to the next, and are left out (in {}).",
      percent_text(share), where);
}

void judge_laws(const Account& account, int ranks) {
  for (const bool is_work : {false, true}) {
    double total = 0;
    double weighted = 0;
    const Account::Row* worst = nullptr;
    for (const Account::Row& row : account.rows) {
      if (row.is_work != is_work) continue;
      total += row.total;
      weighted += row.total * row.error;
      if (worst == nullptr || row.total * row.error > worst->total * worst->error) worst = &row;
    }
    if (worst == nullptr || weighted <= (is_work ? most_error_of_work : most_error_of_bytes) * total ||
        (is_work && total < least_judged_work * ranks))
      continue;
    refuse(R"(these recordings cannot be scaled: no law fits the {} of "{}", where the best is off by {}. {})",
           is_work ? "work" : "bytes", worst->stage, percent_text(worst->error), advice);
  }
}

Import write_graph(const Population& population, bool by_offsets) {
  const Outline outline = outline_of(merge_ranks(population, by_offsets));
  const std::vector<Role> roles = roles_of(outline, population);
  Amounts amounts(outline, population);
  Import made{.grids = population.law.grids};
  std::set<int> left_out = population.scales() ? unexplained_items(outline.items, roles) : std::set<int>();
  if (const std::string note = population.scales() ? judge_partners(outline, roles, left_out, amounts) : "";
      !note.empty())
    made.notes.push_back(note);
  for (int index = 0; index < std::ssize(roles); ++index) {
    if (roles[index].is_idle) left_out.insert(index);
  }
  made.scenario["schedule"] = TaskWriter(outline, population, roles, left_out, amounts).schedule();
  made.account = amounts.account();
  if (!population.scales()) return made;
  judge_laws(made.account, population.traces.back().ranks());
  if (!population.law.knows_ends)
    made.notes.emplace_back(
        "No recording has 3 ranks along an axis, so the grid is taken to have walls, though it may be periodic.");
  for (int axis = 0; axis < population.law.axes(); ++axis) {
    const int side = made.grids.front().extent(axis);
    if (!Json::accept(population.law.sides[axis]) &&
        std::ranges::all_of(made.grids, [&](const Grid& grid) { return grid.extent(axis) == side; }))
      made.notes.push_back(
          fmt::format("{} is {} in every recording, so how the sizes follow it is a guess. Record a larger grid.",
                      side_name(axis), side));
  }
  if (population.traces.size() == 2) made.notes.emplace_back("Two sizes hardly test a law. Record a third.");
  return made;
}

/// Whichever is shorter: on the grid that fits best, or with lists of peers.
Import write_replay(std::span<const Trace> traces) {
  const GridLaw law = find_grid(traces);
  std::set<Shape> offsets;
  for (int rank = 0; rank < traces.front().ranks(); ++rank) {
    for (const Call& call : traces.front().calls[rank]) {
      if (call.kind == Kind::send) offsets.insert(law.offset(0, rank, call.peer));
    }
  }
  Import listed = write_graph(Population(traces, law), false);
  // All neighbours up to two places away on three axes.
  constexpr std::size_t most_offsets = 124;
  if (offsets.empty() || offsets.size() > most_offsets) return listed;
  Import on_grid = write_graph(Population(traces, law), true);
  // A graph on a grid is easier to read and to change, and so may be this much longer.
  constexpr double worth_of_a_grid = 1.5;
  const auto length = [](const Import& each) { return static_cast<double>(json_text(each.scenario).size()); };
  return length(on_grid) <= worth_of_a_grid * length(listed) ? on_grid : listed;
}

/// Laws that fit each message may still not fit together, so the graph is run where no message is eager.
void try_out(const Json& schedule, const std::vector<Grid>& grids, const Runner& runner) {
  const int largest = grids.back().size();
  std::vector<int> sizes{grids.front().size(), largest};
  if (grids.size() > 1 && largest <= 1024) sizes.push_back(4 * largest);
  const Json platform{{"node", {{"cores", 1}, {"core_speed", "1 Gflop/s"}}},
                      {"network", {{"topology", "crossbar"}, {"nodes", sizes.back()}, {"link_bandwidth", "1 GB/s"}}},
                      {"mpi", {{"latency", "1 us"}}}};
  runner.run_all(std::ssize(sizes), [&](int piece) {
    const Json document{{"format", scenario_format},
                        {"platform", platform},
                        {"job", {{"nodes", sizes[piece]}}},
                        {"schedule", schedule}};
    try {
      Simulation simulation = prepare({document, fmt::format("on {} ranks", sizes[piece])});
      simulation.has_free_network = true;
      return simulate(simulation,
                      {.method = {.approximation = Method::Approximation::always}, .finds_imbalance = false});
    } catch (const InputError& error) {
      refuse("these recordings cannot be scaled, since the graph that fits them fails {}\n{}", error.what(), advice);
    }
  });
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
    if (scales) find_trees(trace);
    buffer_unsafe_sends(trace);
    simplify_tags(trace);
    sizes.push_back(std::to_string(trace.ranks()));
  }
  Import made = scales ? write_graph(Population(traces, find_grid(traces)), true) : write_replay(traces);
  Json schedule = made.scenario["schedule"];
  if (scales) try_out(schedule, made.grids, runner);
  add_notes(made, traces);
  if (!made.notes.empty()) schedule["notes"] = made.notes;
  if (!traces.back().changed.empty())
    made.notes.push_back("These run as the nearest thing that a graph has: " + counts_text(traces.back().changed) +
                         ".");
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
