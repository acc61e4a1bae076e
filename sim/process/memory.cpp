#include "process/memory.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

namespace overlapsim {

double available_memory() {
  const auto page = static_cast<double>(sysconf(_SC_PAGESIZE));
  double most = page * static_cast<double>(sysconf(_SC_PHYS_PAGES));
  if (double group_limit = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> group_limit)
    most = std::min(most, group_limit);
  double mapped_pages = 0;
  double resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  most -= page * resident_pages;
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
    most = std::min(most, static_cast<double>(limit.rlim_cur) - page * mapped_pages);
  }
  return std::max(0.0, most);
}

}  // namespace overlapsim
