#include "report/bounds.hpp"

#include <algorithm>
#include <cmath>

namespace overlapsim {

TransposeBounds aoki_bounds(const std::string& decomposition, double bytes, double ranks, const Platform& platform) {
  const double start = platform.mpi.latency_of("alltoall");
  const double alpha = platform.mpi.latency + platform.mpi.overhead;
  const double all = bytes / platform.network.link_bandwidth;  // beta N
  const double square_side = std::sqrt(ranks);
  const double cube_side = std::cbrt(ranks);
  const double cube_face = cube_side * cube_side;
  if (decomposition == "slab")
    return {start + alpha * ranks + all / ranks, 3 * alpha * cube_side + 1.5 * all / cube_face};
  if (decomposition == "pencil") {
    return {2 * (start + alpha * square_side + all / ranks),
            4 * alpha * std::sqrt(square_side) + 2 * all / std::pow(ranks, 0.75)};
  }
  if (decomposition == "cube-1d") {
    return {5 * (start + alpha * cube_side + all / ranks), 5 * alpha * cube_side + 2.5 * all / cube_face};
  }
  return {3 * start + alpha * (2 * cube_side + cube_face) + 3 * all / ranks,
          4 * alpha * cube_side + 2 * all / cube_face};
}

double perfect_overlap(double compute, double communication, int threads) {
  return std::max(compute + communication / threads, communication);
}

double perfect_pipeline(double compute, double communication, int threads, double ends, double items) {
  return std::max(compute + communication / threads, ends / items + communication);
}

}  // namespace overlapsim
