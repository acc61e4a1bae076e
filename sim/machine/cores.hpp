#pragma once

#include <algorithm>
#include <array>

#include "base/limits.hpp"
#include "machine/job.hpp"
#include "machine/platform.hpp"

namespace overlapsim {

/// Consecutive cores of a node.
struct CoreRange {
  int first = 0;
  int end = 0;

  int size() const { return end - first; }
  int shared_with(CoreRange other) const {
    return std::max(0, std::min(end, other.end) - std::max(first, other.first));
  }
};

/// Where a thread's memory traffic comes from.
struct TrafficShares {
  std::array<double, limits::caches> by_cache{};
  double memory = 1;
  double thread_rate = unlimited;  ///< The most that the thread can draw from that mix.
};

/// How a node's cores are dealt to its ranks, its NUMA domains and its caches. A rank's slot is its place on the node.
class Cores {
 public:
  Cores(const NodeSpec& node, const Job& job) : node_(node), threads_(job.threads), ranks_(job.ranks_per_node) {}

  /// That its threads run on.
  CoreRange of_rank(int slot) const {
    const int first = static_cast<int>(1L * slot * node_.cores / ranks_);
    return {first, first + threads_};
  }
  /// The rank that a core was dealt to.
  int slot_at(int core) const { return static_cast<int>(((core + 1L) * ranks_ - 1) / node_.cores); }

  int domain_at(int core) const { return static_cast<int>(1L * core * node_.domains / node_.cores); }
  CoreRange of_domain(int domain) const { return {first_of(domain), first_of(domain + 1)}; }
  CoreRange of_cache(const CacheSpec& cache, int core) const {
    const int first = core - core % cache.cores;
    return {first, std::min(node_.cores, first + cache.cores)};
  }

  /// How many times longer the rank's parallel loops take, for the data that its threads find in other domains.
  double span_factor(int slot) const;

  /// Whether so many ranks all have the same share of their domains and caches.
  bool is_even(int ranks) const;

  /// The node's cores are cut into parts of `part_cores`, such as its caches, and its ranks into rows of `length`.
  /// Returns how many ranks of a row share a part, or 0 if that is not the same for all.
  int sharers_in_row(int part_cores, int length) const;

  /// `demands` holds for each level the bytes that compete for the thread's cache.
  TrafficShares shares(const std::array<double, limits::caches>& demands) const;

  /// What each thread draws while all the node's ranks run loops with this working set.
  double rate_on_full_node(double working_set) const;

 private:
  int first_of(int domain) const {
    return static_cast<int>((1L * domain * node_.cores + node_.domains - 1) / node_.domains);
  }

  const NodeSpec& node_;
  int threads_;
  int ranks_;
};

}  // namespace overlapsim
