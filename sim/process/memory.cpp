#include "process/memory.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <memory>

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

void prefer_huge_pages() {
  constexpr int huge_page = 2 << 20;
  constexpr int size = 14 * huge_page;
  mallopt(M_MMAP_THRESHOLD, size + 2 * huge_page);
  mallopt(M_TRIM_THRESHOLD, 2 * size);
  const std::unique_ptr<void, void (*)(void*)> block(std::aligned_alloc(huge_page, size), std::free);
  madvise(block.get(), size, MADV_HUGEPAGE);
}

}  // namespace overlapsim
