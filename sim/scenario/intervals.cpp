#include "scenario/intervals.hpp"

#include <algorithm>
#include <cmath>

#include <nlohmann/json.hpp>

#include "machine/cores.hpp"
#include "report/table.hpp"

// A doubt is the logarithm of the factor that a true time should be within, 8 times in 10. Doubts add in squares.
namespace overlapsim {
namespace {

constexpr double deviations_for_8_in_10 = 1.28;
constexpr double doubt_of_another_job = 0.05;

// For each doubling between a run and the nearest that was measured.
constexpr double doubt_of_compute_by_nodes = 0.03;
constexpr double doubt_of_communication_by_nodes = 0.2;
constexpr double doubt_by_work = 0.04;  ///< As the data move between the caches and the memory.
constexpr double doubt_by_threads = 0.08;

constexpr double doubt_of_untouched_links = 0.2;
constexpr double doubt_of_another_variant = 0.12;
constexpr double doubt_of_measured_messages = 0.1;

/// What the model leaves out mostly costs time, so an interval reaches this share further up, and less far down.
/// A fit with a drift has allowed for that already.
constexpr double usual_skew = 0.25;

struct Doubt {
  double size = 0;
  std::string remedy;
};

double doublings(double one, double other) { return one > 0 && other > 0 ? std::abs(std::log2(one / other)) : 0; }

double share_of_step(const Json& result, const char* key) {
  return result["time_s"] > 0 ? std::min(1.0, result[key].get<double>() / result["time_s"].get<double>()) : 0;
}

/// `share` of the step is in doubt.
void set_interval(Json& result, double share, double doubt, const std::string& remedy, double skew = usual_skew) {
  const double time = result["time_per_step_s"];
  result["interval_s"] = {time * (1 + share * std::expm1(-(1 - skew) * doubt)),
                          time * (1 + share * std::expm1((1 + skew) * doubt))};
  if (!remedy.empty()) result["measure_next"] = remedy;
}

std::vector<Doubt> doubts_of_fit(const Evidence& evidence, const Json& result) {
  const Evidence::Run run = run_of(result);
  const auto distance = [&](auto Evidence::Run::*field) {
    double least = unlimited;
    for (const Evidence::Run& measured : evidence.runs) least = std::min(least, doublings(run.*field, measured.*field));
    return least;
  };
  const double communication = share_of_step(result, "communication_s");
  const int most_nodes = std::ranges::max(evidence.runs, {}, &Evidence::Run::nodes).nodes;
  const std::string on_nodes = fmt::format("a run on {} nodes", count_text(std::min(run.nodes, 4 * most_nodes)));
  const double fill = std::max(distance(&Evidence::Run::threads), distance(&Evidence::Run::ranks_per_node));
  std::vector<Doubt> doubts{
      {std::hypot(doubt_of_another_job, deviations_for_8_in_10 * evidence.scatter),
       "the same runs again, with the times of their stages"},
      {std::sqrt(distance(&Evidence::Run::nodes)) *
           std::lerp(doubt_of_compute_by_nodes, doubt_of_communication_by_nodes, communication),
       on_nodes},
      {doubt_by_work * distance(&Evidence::Run::work), "a small run with as much work for each rank as this one"},
      {doubt_by_threads * fill,
       fmt::format("a run with {} ranks a node, of {} threads", run.ranks_per_node, run.threads)}};
  if (const auto kinds = untouched_links(evidence, result); !kinds.empty())
    doubts.push_back({doubt_of_untouched_links * communication, "a run that is large enough to use: " + joined(kinds)});
  if (!run.variant.empty() && std::ranges::count(evidence.runs, run.variant, &Evidence::Run::variant) == 0)
    doubts.push_back({doubt_of_another_variant, "a run with " + run.variant});
  return doubts;
}

void add_interval_of_fit(Json& result, const Evidence& evidence) {
  const std::vector<Doubt> doubts = doubts_of_fit(evidence, result);
  double total = 0;
  for (const Doubt& doubt : doubts) total = std::hypot(total, doubt.size);
  set_interval(result, 1, total, std::ranges::max(doubts, {}, &Doubt::size).remedy,
               evidence.drift > 0 ? 0 : usual_skew);
}

Doubt doubt_of_messages(const MeasuredSpec& measured, int nodes) {
  bool is_measured = false;
  int most_nodes = 1;
  for (const MeasuredTable& table : measured.tables) {
    most_nodes = std::max(most_nodes, table.nodes);
    is_measured = is_measured || (table.benchmark == "ping-pong" && (table.nodes == 1) == (nodes == 1));
  }
  if (!is_measured)
    return {unmeasured_doubt, nodes == 1 ? "a ping-pong within a node" : "a ping-pong between two nodes"};
  const double further =
      doubt_of_communication_by_nodes * std::sqrt(doublings(std::max(nodes, most_nodes), most_nodes));
  return {std::hypot(doubt_of_measured_messages, further),
          fmt::format("IMB's Exchange on {} full nodes", count_text(std::min(nodes, 4 * most_nodes)))};
}

/// Benchmarks say nothing of the compute, which is taken as written.
void add_interval_of_calibration(Json& result, const Simulation& simulation, const Outcome& outcome) {
  const bool has_messages = std::ranges::any_of(simulation.schedule.graph.programs, [](const Program& program) {
    return std::ranges::any_of(program, [](const Task& task) { return task.sends() || task.is_among_neighbours(); });
  });
  // A stage without collectives sends messages or waits. Where there are no messages, it waits for collectives.
  Doubt of_others = has_messages ? doubt_of_messages(simulation.platform.measured, result["nodes"]) : Doubt();
  for (const StageOutcome& stage : outcome.stages) {
    if (!has_messages && stage.correction.doubt > of_others.size)
      of_others = {stage.correction.doubt, stage.correction.wanted};
  }
  double time = 0;
  double weighted = 0;
  Doubt largest;
  for (const StageOutcome& stage : outcome.stages) {
    if (!stage.communicates) continue;
    const Doubt own = stage.algorithms.empty() ? of_others : Doubt{stage.correction.doubt, stage.correction.wanted};
    time += stage.time;
    weighted += stage.time * own.size;
    if (stage.time * own.size > largest.size) largest = {stage.time * own.size, own.remedy};
  }
  set_interval(result, share_of_step(result, "communication_s"), time > 0 ? weighted / time : 0, largest.remedy);
}

/// The time of rank 0's loops that wait for the node's memory, in a step.
double seconds_in_memory(const Simulation& simulation) {
  const Setup setup = simulation.setup();
  NodeSpec without_caches = setup.platform.node;
  without_caches.caches.clear();
  double seconds = 0;
  for (const Task& task : setup.graph.program(0)) {
    const auto* loop = task.if_is<Compute>();
    if (loop == nullptr || task.is_kernel() || loop->cost.memory_traffic == 0) continue;
    const double rate = Cores(setup.platform.node, setup.job).rate_on_full_node(loop->working_set);
    const double streaming = loop->cost.memory_traffic / rate;
    const bool misses_caches = rate <= Cores(without_caches, setup.job).rate_on_full_node(0);
    if (misses_caches && rate < setup.platform.node.core_bandwidth &&
        streaming > loop->cost.seconds_at(setup.flop_rate()))
      seconds += streaming / setup.working_threads() * task.rhythm.share_of_steps();
  }
  return seconds;
}

std::string key_of_link(const std::string& kind, const Simulation& simulation) {
  if (kind.ends_with(" GPU")) return "node.gpus";
  if (kind == "within node") return "mpi.node_bandwidth";
  if (kind.ends_with(" port")) return "network.injection_bandwidth";
  if (kind.starts_with("alltoall")) return "mpi.alltoall_bandwidth";
  if (kind.ends_with(" rank")) return "mpi.rank_bandwidth";
  const std::vector<LinkKind>& kinds = simulation.placement.topology->kinds();
  const auto found = std::ranges::find(kinds, kind, &LinkKind::label);
  const bool is_shared =
      found != kinds.end() && found->joins_switches && simulation.placement.tenancy.background_load > 0;
  return is_shared ? "network.background_load" : "network.link_bandwidth";
}

/// That sets more than half of the step; empty if none does.
std::string deciding_key(const Json& result, const Simulation& simulation) {
  if (seconds_in_memory(simulation) > result["time_per_step_s"].get<double>() / 2) return "node.memory_bandwidth";
  if (share_of_step(result, "exposed_s") <= 0.5 || result["links"].empty()) return "";
  const Json& busiest = result["links"][0];
  if (busiest["use"] > 0.4) return key_of_link(busiest["kind"], simulation);
  const bool is_late = result.value("imbalance_s", 0.0) > result["exposed_s"].get<double>() / 2;
  return busiest["use"] > 0.1 || is_late ? "" : (result["nodes"] == 1 ? "mpi.node_latency" : "mpi.latency");
}

}  // namespace

void add_trust(Json& result, const Simulation& simulation, const Outcome& outcome) {
  const std::optional<Evidence>& evidence = simulation.evidence;
  if (const auto kinds = evidence ? untouched_links(*evidence, result) : std::vector<std::string>(); !kinds.empty())
    result["notes"].push_back(
        "This job uses kinds of link that no measured run used, so its interval is wider: " + joined(kinds) + ".");
  if (evidence && !evidence->runs.empty()) return add_interval_of_fit(result, *evidence);
  if (!simulation.platform.measured.tables.empty()) return add_interval_of_calibration(result, simulation, outcome);
  if (simulation.estimated_keys.empty() || evidence) return;
  if (const std::string key = deciding_key(result, simulation); simulation.estimated_keys.contains(key))
    result["rests_on_estimate"] = key;
}

}  // namespace overlapsim
