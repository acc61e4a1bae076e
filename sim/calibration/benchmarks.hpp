#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/grid.hpp"

namespace overlapsim {

/// One table of the OSU or Intel MPI Benchmarks.
struct Benchmark {
  struct Point {
    double bytes = 0;
    double seconds = 0;  ///< One way, of one call, or for "bandwidth" of one message in a stream.
  };

  std::string kind;  ///< "ping-pong", "bandwidth", or a collective's name.
  std::string origin;
  int ranks = 0;  ///< 0 if the text does not say.
  int nodes = 0;
  Shape shape{};              ///< Of the nodes on a torus, if it is known.
  std::vector<Point> points;  ///< By rising size.

  bool is_collective() const { return kind != "ping-pong" && kind != "bandwidth"; }
};

/// Tables of other benchmarks and rows that ran out of memory are passed over, with a line in `notes`.
/// A run that crashed is refused.
std::vector<Benchmark> parse_benchmarks(std::string_view text, const std::string& origin,
                                        std::vector<std::string>& notes);

}  // namespace overlapsim
