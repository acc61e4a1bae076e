#include "inference/verdict.hpp"

#include <algorithm>

#include "inference/stages.hpp"
#include "input/text_file.hpp"
#include "report/table.hpp"
#include "scenario/migration.hpp"

namespace overlapsim::recorded {
namespace {

// The limits: the share of the calls or bytes whose partners follow no law, that of the steps which only some traces
// have, and the mean errors of the laws.
constexpr double most_unexplained = 0.05;
constexpr double most_surplus = 0.25;
constexpr double most_error_of_bytes = 0.1;
constexpr double most_error_of_work = 0.3;

/// A rank's compute below so many seconds in all is mostly the noise of the clocks.
constexpr double least_judged_work = 0.05;

constexpr int most_ranks_to_enlarge = 256;

constexpr const char* advice = "Import one recording alone to replay it, or write the graph by hand";

bool is_explained(const Item& item, const Role& role, const std::vector<Item>& items) {
  if (item.call.kind == Kind::wait) {
    const auto is_for_all = [&](const Item::Awaited& each) {
      return items[each.item].parts.size() == item.parts.size();
    };
    return role.conditions || std::ranges::all_of(item.awaited, is_for_all);
  }
  if (item.call.kind == Kind::collective)
    return role.is_idle || (role.conditions && role.root && (role.axes || role.is_one_group));
  return item.call.kind == Kind::end ||
         (role.conditions && role.offset && !(role.has_one_witness && role.reaches_far()));
}

/// With the requests that they wait for, and the other ends of their messages.
std::set<int> unexplained_items(const Outline& outline, const std::vector<Role>& roles, const Population& population) {
  const std::vector<Item>& items = outline.items;
  std::set<int> found;
  std::vector<int> next;
  for (int index = 0; index < std::ssize(items); ++index) {
    // Further steps in the larger traces would pass for a condition on the grid.
    const std::optional<Role::Conditions>& conditions = roles[index].conditions;
    const bool is_chance = conditions && !conditions->of_grid.empty() && is_surplus(items[index], outline, population);
    if (is_chance || !is_explained(items[index], roles[index], items)) next.push_back(index);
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

/// Of the calls or the bytes of a trace, whichever is the largest.
double share_of(const std::vector<int>& chosen, const Outline& outline, const Amounts& amounts) {
  const std::vector<Account::Totals>& recorded = amounts.account().recorded;
  std::vector<Account::Totals> sums(recorded.size());
  double share = 0;
  for (const int index : chosen) {
    const Item& item = outline.items[index];
    const std::vector<Account::Totals> traffic = amounts.traffic_of(item);
    for (std::size_t trace = 0; trace < traffic.size(); ++trace) {
      sums[trace].calls += item.runs * traffic[trace].calls;
      sums[trace].bytes += item.runs * traffic[trace].bytes;
      share = std::max({share, sums[trace].calls / std::max(1.0, recorded[trace].calls),
                        sums[trace].bytes / std::max(1.0, recorded[trace].bytes)});
    }
  }
  return share;
}

/// "send, recv in forward_comm".
std::string calls_text(const std::vector<int>& chosen, const Outline& outline) {
  constexpr std::size_t most_named = 5;
  std::set<std::string> names;
  for (const int index : chosen) {
    const Item& item = outline.items[index];
    if (item.call.kind == Kind::wait || names.size() == most_named) continue;
    const std::string call = item.call.is_message()
                                 ? "sends and receives"
                                 : op_name(Collective{.op = item.call.op, .is_vector = item.call.is_vector});
    names.insert(item.site.empty() ? call : call + " in " + item.site);
  }
  return joined({names.begin(), names.end()});
}

std::string likely_cause(const Population& population) {
  std::vector<std::string> counts;
  for (const Trace& trace : population.traces)
    counts.push_back(count_text(std::ssize(std::ranges::max(trace.calls, {}, &Calls::size))));
  if (std::ranges::count(counts, counts.front()) == std::ssize(counts)) return "The ranks may form no regular grid.";
  return fmt::format(
      "The busiest rank makes {} calls at these sizes. That may come from different numbers of steps, from a loop "
      "that grows with the ranks, or from a grid with fewer than 3 ranks along an axis.",
      joined(counts, " / "));
}

}  // namespace

std::set<int> judge_partners(const Outline& outline, const std::vector<Role>& roles, const Population& population,
                             const Amounts& amounts, Notes& notes) {
  std::set<int> unexplained = unexplained_items(outline, roles, population);
  std::vector<int> surplus;
  std::vector<int> doubtful;
  for (int index = 0; index < std::ssize(outline.items); ++index) {
    if (!unexplained.contains(index) && !roles[index].has_one_witness) continue;
    (is_surplus(outline.items[index], outline, population) ? surplus : doubtful).push_back(index);
  }
  if (share_of(surplus, outline, amounts) > most_surplus)
    doubtful.insert(doubtful.end(), surplus.begin(), surplus.end());
  const double share = share_of(doubtful, outline, amounts);
  if (share > most_unexplained) {
    refuse(
        "these recordings cannot be scaled: for {} of the calls or bytes ({}), no law says who takes part at all their "
        "sizes. {} {}",
        percent_text(share), calls_text(doubtful, outline), likely_cause(population), advice);
  }
  for (std::vector<int>* chosen : {&surplus, &doubtful}) {
    std::erase_if(*chosen, [&](int index) { return !unexplained.contains(index); });
    if (chosen->empty()) continue;
    notes.push_back(fmt::format("Up to {} of the calls or bytes ({}) are left out, since {}.",
                                percent_text(share_of(*chosen, outline, amounts)), calls_text(*chosen, outline),
                                chosen == &surplus ? "only some recordings make them, after the steps that all have"
                                                   : "they follow no law from one size to the next"));
  }
  return unexplained;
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

void judge_grid(const GridLaw& law, Notes& notes) {
  if (!law.knows_ends)
    notes.emplace_back(
        "No recording has 3 ranks along an axis, so the grid is taken to have walls, though it may be periodic.");
  if (!law.knows_order)
    notes.emplace_back(
        "All recorded grids have equal sides, and the axes differ in their traffic. Record a grid with unequal sides "
        "to run on such grids.");
  for (int axis = 0; axis < law.axes(); ++axis) {
    const int side = law.grids.front().extent(axis);
    const bool is_unvaried =
        std::ranges::all_of(law.grids, [&](const Grid& grid) { return grid.extent(axis) == side; });
    if (is_unvaried && law.sides[axis] != std::to_string(side))
      notes.push_back(
          fmt::format("{} is {} in every recording, so how the sizes follow it is a guess. Record a larger grid.",
                      side_name(axis), side));
  }
  if (law.grids.size() == 2) notes.emplace_back("Two sizes hardly test a law. Record a third.");
}

void try_out(const Json& schedule, const std::vector<Grid>& grids, const Runner& runner) {
  const int largest = grids.back().size();
  std::vector<int> sizes{grids.front().size()};
  if (grids.size() > 1) sizes.push_back(largest);
  // Twice each side keeps a square a square.
  if (grids.size() > 1 && largest <= most_ranks_to_enlarge) sizes.push_back(largest << grids.back().axes());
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
      const std::string_view fault = split_lines(error.what()).front();
      if (grids.size() == 1)
        refuse("the recording's calls do not fit together, as if some were missing: its graph fails {}", fault);
      refuse("these recordings cannot be scaled, since the graph that fits them fails {} {}", fault, advice);
    }
  });
}

}  // namespace overlapsim::recorded
