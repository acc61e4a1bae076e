#include "parsers.hpp"

#include <cmath>
#include <sstream>
#include <stdexcept>

#include <nlohmann/json.hpp>

#include "calibration/benchmarks.hpp"
#include "calibration/measurements.hpp"
#include "calibration/size_ranges.hpp"
#include "input/expression.hpp"
#include "machine/rank_map.hpp"
#include "schedules/goal/reader.hpp"

namespace overlapsim::testing {
namespace {

void insist(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

void feed_units(std::string_view text) {
  const double value =
      parse_quantity(text.substr(1), static_cast<Dimension>(static_cast<unsigned char>(text.front()) % 5));
  insist(std::isfinite(value) && value >= 0, "a quantity is finite, and not negative");
}

void feed_expression(std::string_view text) {
  Scope scope;
  scope.set("n", 8);
  const double value = scope.quantity(Value(Json(text)), Dimension::size);
  insist(std::isfinite(value) && value >= 0, "a size is finite, and not negative");
}

void feed_goal(std::string_view text) {
  std::istringstream stream{std::string(text)};
  Graph graph;
  read_goal(stream, "text", graph);
  check_graph(graph);
}

void feed_rank_map(std::string_view text) {
  const Allocation allocation{Grid({3, 2, 1}), {false, false, true, false, false, false}, 4, 7, 2};
  const auto format = static_cast<MapFormat>(static_cast<unsigned char>(text.front()) % 4);
  const std::vector<int> nodes = RankMap(std::string(text.substr(1)), format, {7, 2}, "text").place(allocation, {});
  insist(nodes.size() == 7, "a map places every rank");
  for (const int node : nodes)
    insist(!allocation.is_hole.at(node) && std::count(nodes.begin(), nodes.end(), node) <= 2, "no node is overfull");
}

void feed_benchmarks(std::string_view text) {
  std::vector<std::string> notes;
  for (const Benchmark& benchmark : parse_benchmarks(text, "text", notes)) {
    for (const Benchmark::Point& point : benchmark.points)
      insist(point.seconds > 0 && std::isfinite(point.seconds), "a time is above zero");
    if (benchmark.kind != "ping-pong") continue;
    for (const SizeRange& range : fit_size_ranges(benchmark.points, 0, 1e10))
      insist(range.link_share > 0, "a range has a bandwidth");
  }
}

}  // namespace

const std::vector<std::string> parser_names{"units", "expression", "goal", "rank_map", "benchmarks", "measurements"};

bool feed_parser(const std::string& name, std::string_view text) try {
  if (text.empty()) return false;
  if (name == "units") feed_units(text);
  if (name == "expression") feed_expression(text);
  if (name == "goal") feed_goal(text);
  if (name == "rank_map") feed_rank_map(text);
  if (name == "benchmarks") feed_benchmarks(text);
  if (name == "measurements") {
    std::vector<std::string> notes;
    parse_measurements(text, "text", {}, notes);
  }
  return true;
} catch (const InputError&) {
  return false;
}

}  // namespace overlapsim::testing
