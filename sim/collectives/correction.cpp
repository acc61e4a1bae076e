#include "collectives/correction.hpp"

#include <algorithm>
#include <cmath>

#include "input/units.hpp"

namespace overlapsim {
namespace {

// The parts of a doubt, which add in squares.
constexpr double doubt_of_repeats = 0.07;  ///< Separate jobs differ by about so much.
constexpr double doubt_a_doubling_of_ranks = 0.19;
constexpr double doubt_a_doubling_of_bytes = 0.05;
constexpr double doubt_of_another_algorithm = 0.35;

/// A larger ratio is more likely a fault of the row's algorithm than of the machine.
constexpr double most_for_another_algorithm = 2;

/// Tables with so many doublings more or fewer ranks on a node count half.
constexpr double half_trust_doublings = 3;

/// A time of which bytes take this share is bound by bandwidth, and so keeps its ratio at larger sizes.
constexpr double bandwidth_bound = 0.75;
constexpr double least_share_of_bytes = 0.05;

using Row = MeasuredTable::Row;

struct Reading {
  double log_ratio = 0;
  double doubt = 0;
};

Reading read_row(const Row& row, const CallSize& call) {
  const double log_ratio = row.log_ratio();
  if (call.algorithm.empty() || row.algorithm.empty() || call.algorithm == row.algorithm) return {log_ratio};
  const double most = std::log(most_for_another_algorithm);
  return {std::clamp(log_ratio, -most, most), doubt_of_another_algorithm};
}

/// What a time that is bound by latency has over the model's stays a fixed time, as the bytes grow.
Reading read_past_the_end(const std::vector<Row>& rows, const CallSize& call) {
  const Row& last = rows.back();
  const Row before = rows.size() > 1 ? rows.end()[-2] : last;
  const double growth = call.bytes / std::max(1.0, last.bytes);
  const double share =
      rows.size() > 1 ? (1 - before.model / last.model) / (1 - before.bytes / last.bytes) : least_share_of_bytes;
  Reading reading = read_row(last, call);
  double doubt = doubt_a_doubling_of_bytes * std::log2(growth);
  if (share < bandwidth_bound) {
    const double longer = 1 + std::max(share, least_share_of_bytes) * (growth - 1);
    reading.log_ratio = std::log1p(std::expm1(reading.log_ratio) / longer);
    doubt = unmeasured_doubt * (1 - 1 / longer);
  }
  return {reading.log_ratio, std::hypot(reading.doubt, doubt)};
}

Reading between(Reading one, Reading other, double share) {
  return {std::lerp(one.log_ratio, other.log_ratio, share), std::lerp(one.doubt, other.doubt, share)};
}

Reading read_table(const MeasuredTable& table, const CallSize& call) {
  const std::vector<Row>& rows = table.rows;
  const auto above = std::find_if(rows.begin(), rows.end(), [&](const Row& row) { return row.bytes >= call.bytes; });
  if (above == rows.end()) return read_past_the_end(rows, call);
  if (above == rows.begin() || above->bytes == call.bytes) {
    const Reading reading = read_row(*above, call);
    const double smaller = std::log2(std::max(1.0, above->bytes) / std::max(1.0, call.bytes));
    return {reading.log_ratio, std::hypot(reading.doubt, doubt_a_doubling_of_bytes * smaller)};
  }
  const Row& below = above[-1];
  const bool is_like_below = below.algorithm == call.algorithm;
  if (is_like_below != (above->algorithm == call.algorithm) && !call.algorithm.empty())
    return read_row(is_like_below ? below : *above, call);
  const double start = std::max(0.5, below.bytes);
  return between(read_row(below, call), read_row(*above, call),
                 std::clamp(std::log(call.bytes / start) / std::log(above->bytes / start), 0.0, 1.0));
}

/// By how many doublings a table's nodes were fuller or emptier.
double mismatch(const MeasuredTable& table, const CallSize& call) {
  return call.nodes == 1 ? 0 : std::abs(std::log2(1.0 * table.ranks / table.nodes * call.nodes / call.ranks));
}

/// Those on one node, or else those across nodes that were filled most like the call's. By rising ranks.
std::vector<const MeasuredTable*> nearest_tables(const CallSize& call, const MeasuredSpec& measured) {
  std::vector<const MeasuredTable*> tables;
  double least = unlimited;
  for (const MeasuredTable& table : measured.tables) {
    if (table.benchmark != name_of(call.op, collective_op_names) || (table.nodes == 1) != (call.nodes == 1)) continue;
    tables.push_back(&table);
    least = std::min(least, mismatch(table, call));
  }
  std::erase_if(tables, [&](const MeasuredTable* table) { return mismatch(*table, call) > least + 1e-9; });
  std::stable_sort(tables.begin(), tables.end(),
                   [](const MeasuredTable* one, const MeasuredTable* other) { return one->ranks < other->ranks; });
  return tables;
}

Reading read_jobs(const std::vector<const MeasuredTable*>& tables, const CallSize& call, const MeasuredSpec& measured) {
  const auto doublings_to = [&](const MeasuredTable* table) {
    return std::log2(call.nodes == 1 ? 1.0 * call.ranks / table->ranks : 1.0 * call.nodes / table->nodes);
  };
  const auto above =
      std::find_if(tables.begin(), tables.end(), [&](const MeasuredTable* table) { return doublings_to(table) <= 0; });
  if (above != tables.end() && above != tables.begin()) {
    const double from_below = doublings_to(above[-1]);
    return between(read_table(*above[-1], call), read_table(**above, call),
                   from_below / (from_below - doublings_to(*above)));
  }
  const MeasuredTable* nearest = above == tables.end() ? tables.back() : *above;
  const double distance = doublings_to(nearest);
  Reading reading = read_table(*nearest, call);
  double slope = 0;
  if (distance > 0 && tables.size() > 1 && doublings_to(tables.end()[-2]) > distance) {
    slope = (reading.log_ratio - read_table(*tables.end()[-2], call).log_ratio) /
            (doublings_to(tables.end()[-2]) - distance);
  }
  reading.log_ratio += distance * measured.trend_share * slope / (1 + std::pow(slope / measured.jump, 2));
  reading.doubt =
      std::hypot(reading.doubt, std::hypot(doubt_a_doubling_of_ranks, slope) * std::sqrt(std::abs(distance)));
  return reading;
}

std::string measurement(const CallSize& call, int nodes, int ranks) {
  return fmt::format("{}{} among {} ranks on {} node{}", name_of(call.op, collective_op_names),
                     call.bytes > 0 ? " of " + quantity_text(call.bytes, Dimension::size) : "", ranks, nodes,
                     nodes > 1 ? "s" : "");
}

}  // namespace

Correction correction_for(const CallSize& call, const MeasuredSpec& measured) {
  if (call.ranks == 1 || measured.tables.empty()) return {};
  const std::vector<const MeasuredTable*> tables = nearest_tables(call, measured);
  // A job that is much larger than any so far may not be to be had.
  const int nodes = std::min(call.nodes, 4 * (tables.empty() ? 2 : tables.back()->nodes));
  const std::string wanted = measurement(call, nodes, static_cast<int>(1L * call.ranks * nodes / call.nodes));
  if (tables.empty()) return {1, unmeasured_doubt, wanted};
  const Reading reading = read_jobs(tables, call, measured);
  const bool is_measured = reading.doubt == 0 && mismatch(*tables.front(), call) == 0;
  const double trust = 1 / (1 + std::pow(mismatch(*tables.front(), call) / half_trust_doublings, 2));
  return {std::exp(trust * reading.log_ratio),
          std::hypot(doubt_of_repeats, reading.doubt, (1 - trust) * unmeasured_doubt), is_measured ? "" : wanted};
}

}  // namespace overlapsim
