#pragma once

#include "calibration/benchmarks.hpp"

// On how many ranks and nodes each table ran.
namespace overlapsim {

/// Each is 0 where it is not known.
struct JobCounts {
  int ranks = 0;
  int nodes = 0;
  int ranks_per_node = 0;
  Shape shape{};
};

struct BenchmarkFile {
  std::string path;
  std::vector<JobCounts> jobs{};  ///< None, one for the whole file, or one for each table of a kind.
};

/// "alltoall.txt@64/2" is 64 ranks on 2 nodes, "@1536/4x6x16" gives their shape on a torus, and "@64/2,128/4" is a log
/// of two jobs.
BenchmarkFile split_job_counts(const std::string& text);

/// Fills in the ranks and nodes of one file's tables, or asks for them.
void place_tables(std::vector<Benchmark>& tables, const BenchmarkFile& file, const JobCounts& otherwise,
                  std::vector<std::string>& notes);

/// Repeats of one benchmark on one size of job become one table of their medians.
std::vector<Benchmark> merge_repeats(const std::vector<Benchmark>& tables);

}  // namespace overlapsim
