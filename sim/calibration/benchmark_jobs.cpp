#include "calibration/benchmark_jobs.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <set>

#include <boost/math/statistics/univariate_statistics.hpp>
#include <nlohmann/json.hpp>

#include "base/limits.hpp"
#include "input/text_file.hpp"
#include "input/value.hpp"

namespace overlapsim {
namespace {

/// Tables in one file that differ by more are no repeats.
constexpr double most_between_repeats = 1.5;

JobCounts read_job(std::string_view job, const std::string& text) {
  const std::vector<std::string_view> counts = split_words(job, "/");
  const auto count = [&](std::string_view word) { return Value(Json(word), text).count(1, limits::ranks); };
  Shape shape;
  for (const std::string_view side : split_words(counts.size() == 2 ? counts[1] : "", "xX"))
    shape.push_back(count(side));
  if (shape.empty() || volume(shape) > limits::nodes)
    refuse("{}: write @RANKS/NODES, within the limit of {} nodes", printable(text), limits::nodes);
  return {count(counts[0]), static_cast<int>(volume(shape)), 0, shape.size() > 1 ? shape : Shape()};
}

/// The Intel benchmarks also run on the first 2, 4, 8, ... of a job's ranks, or on those that -map lists.
void place_in_job(Benchmark& table, JobCounts job) {
  if (job.ranks_per_node > 0 && job.nodes == 0) job.nodes = ceil_div(job.ranks, job.ranks_per_node);
  if (job.ranks == 0 || job.nodes == 0) {
    refuse("{0}: how many ranks ran its {1}, and on how many nodes? Write {0}@RANKS/NODES, or give --ranks and --nodes",
           table.origin, table.kind);
  }
  if (job.nodes > job.ranks)
    refuse("{}: {} ranks cannot fill {} nodes: the ranks come first", table.origin, job.ranks, job.nodes);
  if (table.ranks > job.ranks)
    refuse("{}: it has a table of {} ranks, more than the {} given", table.origin, table.ranks, job.ranks);
  if (table.ranks == 0) table.ranks = job.ranks;
  const int ranks_per_node = ceil_div(job.ranks, job.nodes);
  std::set<int> listed_nodes;
  for (const int rank : table.rank_order) listed_nodes.insert(rank / ranks_per_node);
  table.nodes = listed_nodes.empty() ? ceil_div(table.ranks, ranks_per_node)
                                     : std::min(table.ranks, static_cast<int>(listed_nodes.size()));
  if (table.nodes == job.nodes) table.shape = job.shape;
}

bool are_repeats(const Benchmark& one, const Benchmark& other) {
  return std::tie(one.kind, one.ranks, one.nodes, one.shape, one.window) ==
         std::tie(other.kind, other.ranks, other.nodes, other.shape, other.window);
}

void check_repeat(const Benchmark& first, const Benchmark& table) {
  std::vector<double> ratios;
  for (const Benchmark::Point& point : table.points) {
    const auto same = std::ranges::find(first.points, point.bytes, &Benchmark::Point::bytes);
    if (same != first.points.end()) ratios.push_back(point.seconds / same->seconds);
  }
  const double factor = ratios.empty() ? 1 : std::exp(std::abs(std::log(boost::math::statistics::median(ratios))));
  if (factor <= most_between_repeats) return;
  refuse(
      "{0}: its {1} tables differ {2:.2g} times, so they are hardly of one job: name each one's, as in {0}@64/2,128/4",
      table.origin, table.kind, factor);
}

}  // namespace

BenchmarkFile split_job_counts(const std::string& text) {
  const std::size_t at = text.rfind('@');
  if (at == text.npos || text.find('/', at) == text.npos || std::filesystem::exists(text)) return {text};
  BenchmarkFile file{text.substr(0, at)};
  for (const std::string_view job : split_words(std::string_view(text).substr(at + 1), ","))
    file.jobs.push_back(read_job(job, text));
  return file;
}

void place_tables(std::vector<Benchmark>& tables, const BenchmarkFile& file, const JobCounts& otherwise,
                  std::vector<std::string>& notes) {
  int stated_ranks = 0;
  for (const Benchmark& table : tables) stated_ranks = std::max(stated_ranks, table.job_ranks);
  std::map<std::string, std::size_t> turns;
  for (Benchmark& table : tables) {
    const auto of_kind = static_cast<std::size_t>(std::ranges::count(tables, table.kind, &Benchmark::kind));
    if (file.jobs.size() > 1 && file.jobs.size() != of_kind && !table.is_pair())
      refuse("{}: {} jobs are named, but it has {} {} tables", file.path, file.jobs.size(), of_kind, table.kind);
    JobCounts job = file.jobs.empty() ? otherwise : file.jobs[turns[table.kind]++ % file.jobs.size()];
    if (table.is_pair() && (table.job_ranks <= 2 || job.ranks == 2)) {
      if (file.jobs.empty())
        notes.push_back(
            fmt::format("{0} is taken to be between two nodes. Write {0}@2/1 if it ran within one.", file.path));
      table.nodes = !file.jobs.empty() && job.nodes == 1 ? 1 : 2;
      continue;
    }
    if (table.is_stream() && file.jobs.empty() && job.nodes + job.ranks_per_node == 0) job = {table.job_ranks, 2};
    if (job.ranks == 0) job.ranks = stated_ranks;
    place_in_job(table, job);
    const Benchmark& first =
        *std::ranges::find_if(tables, [&](const Benchmark& other) { return are_repeats(other, table); });
    if (table.is_collective() && table.job_ranks == 0 && file.jobs.size() < 2) check_repeat(first, table);
  }
}

std::vector<Benchmark> merge_repeats(const std::vector<Benchmark>& tables) {
  std::vector<Benchmark> merged;
  for (const Benchmark& first : tables) {
    if (std::ranges::any_of(merged, [&](const Benchmark& known) { return are_repeats(known, first); })) continue;
    std::map<double, std::pair<std::vector<double>, std::vector<double>>> by_size;
    for (const Benchmark& table : tables) {
      if (!are_repeats(first, table)) continue;
      for (const Benchmark::Point& point : table.points) {
        by_size[point.bytes].first.push_back(point.seconds);
        by_size[point.bytes].second.push_back(point.hidden);
      }
    }
    std::vector<Benchmark::Point>& points = merged.emplace_back(first).points;
    points.clear();
    using boost::math::statistics::median;
    for (auto& [bytes, repeats] : by_size) points.push_back({bytes, median(repeats.first), median(repeats.second)});
  }
  return merged;
}

}  // namespace overlapsim
