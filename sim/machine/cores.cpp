#include "machine/cores.hpp"

namespace overlapsim {
namespace {

/// A loop that sweeps its data again and again keeps the lines that nothing else maps to. In a cache of 32 MB, 40 MB
/// collide on 8 MB of lines, so 24 MB stay: 60% of the traffic. From twice the cache's size on, nothing stays. A fast
/// memory keeps all that it has room for, and so also data whose size is not known.
double hit_share(const CacheSpec& cache, double demand) {
  if (cache.fills_first) return cache.size / std::max(cache.size, demand);
  return demand > 0 ? std::clamp(2 * cache.size / demand - 1, 0.0, 1.0) : 0;
}

}  // namespace

double Cores::span_factor(int slot) const {
  const CoreRange own = of_rank(slot);
  const int domains = domain_at(own.end - 1) - domain_at(own.first) + 1;
  return 1 + node_.span_penalty * (1 - 1.0 / domains);
}

bool Cores::is_even(int ranks) const {
  const auto is_even_in = [&](int cores) {
    if (of_rank(ranks - 1).end <= cores) return true;
    const long slots = 1L * cores * ranks_;  // That so many cores hold, times the node's cores.
    return node_.cores % slots == 0 || (slots % node_.cores == 0 && ranks % (slots / node_.cores) == 0);
  };
  return ranks == 1 || (node_.cores % node_.domains == 0 && is_even_in(node_.cores / node_.domains) &&
                        std::all_of(node_.caches.begin(), node_.caches.end(),
                                    [&](const CacheSpec& cache) { return is_even_in(cache.cores); }));
}

int Cores::sharers_in_row(int part_cores, int length) const {
  if (length == 1 || part_cores >= node_.cores) return length;
  if (node_.cores % ranks_ != 0) return 0;
  const int rank_cores = node_.cores / ranks_;
  if (rank_cores % part_cores == 0) return 1;
  if (part_cores % rank_cores != 0) return 0;
  const int held = part_cores / rank_cores;
  return held % length == 0 || length % held == 0 ? std::min(held, length) : 0;
}

TrafficShares Cores::shares(const std::array<double, limits::caches>& demands) const {
  TrafficShares found;
  double seconds_a_byte = 0;
  for (std::size_t level = 0; level < node_.caches.size(); ++level) {
    const CacheSpec& cache = node_.caches[level];
    const double missed = std::min(found.memory, 1 - hit_share(cache, demands.at(level)));
    found.by_cache.at(level) = found.memory - missed;
    found.memory = missed;
    seconds_a_byte += found.by_cache.at(level) / cache.core_bandwidth;
  }
  seconds_a_byte += found.memory / node_.core_bandwidth;
  if (seconds_a_byte > 0) found.thread_rate = 1 / seconds_a_byte;
  return found;
}

double Cores::rate_on_full_node(double working_set) const {
  const auto threads_in = [&](CoreRange range) {
    int threads = 0;
    for (int slot = 0; slot < ranks_; ++slot) threads += of_rank(slot).shared_with(range);
    return threads;
  };
  std::array<double, limits::caches> demands{};
  for (std::size_t level = 0; level < node_.caches.size(); ++level)
    demands.at(level) = working_set * threads_in(of_cache(node_.caches[level], 0)) / threads_;
  const TrafficShares found = shares(demands);
  const CoreRange domain = of_domain(0);
  double slowest = std::max(1 / found.thread_rate,
                            found.memory * threads_in(domain) * node_.cores / domain.size() / node_.memory_bandwidth);
  for (std::size_t level = 0; level < node_.caches.size(); ++level) {
    const CacheSpec& cache = node_.caches[level];
    slowest = std::max(slowest, found.by_cache.at(level) * threads_in(of_cache(cache, 0)) / cache.bandwidth);
  }
  return slowest > 0 ? 1 / slowest : unlimited;
}

}  // namespace overlapsim
