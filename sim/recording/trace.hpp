#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "graph/actions.hpp"

/// What real programs did, and the graphs that are inferred from it.
namespace overlapsim::recorded {

enum class Kind : std::uint8_t { send, receive, wait, collective, end };

/// Stands for a source or a tag that is not known until the receive completes.
inline constexpr int unknown = -2;

/// One MPI call of one rank, or one part of it: a wait is for one request.
struct Call {
  Kind kind = Kind::end;
  bool is_request = false;
  bool is_buffered = false;
  bool is_chance = false;  ///< Timing decided its source, or its place among the waits.
  bool is_void = false;    ///< It moves nothing, and is yet to be taken out.
  bool is_vector = false;
  CollectiveOp op = CollectiveOp::barrier;
  Algorithm algorithm = Algorithm::library;  ///< Another if the program makes the collective of its own messages.
  int peer = none;                           ///< In the whole job. Of a collective, its root.
  int tag = 0;
  int group = 0;       ///< In Trace::groups.
  int request = none;  ///< The same number on a request's parts and on their wait.
  int partner = none;  ///< Of a wait, the position of its request. Of a message, that of its other end, on the peer.
  int site = none;     ///< In Trace::sites.
  int polls = 0;       ///< The tests during `work`.
  double bytes = 0;
  double work = 0;  ///< The CPU seconds of all threads since the call before.

  bool is_message() const { return kind == Kind::send || kind == Kind::receive; }
};

using Calls = std::vector<Call>;

struct CartesianGrid {
  Shape sides;
  std::vector<bool> is_periodic;
};

/// One run. Each rank's calls close with an `end`.
struct Trace {
  std::string origin;
  std::vector<Calls> calls;              ///< By rank.
  std::vector<std::vector<int>> groups;  ///< Of ranks in rising order, each once.
  std::vector<std::string> sites;        ///< The functions that made calls.
  CartesianGrid grid;                    ///< The first that holds all ranks, if there is one.
  int threads = 1;
  std::map<std::string, double> left_out;  ///< Calls that a graph cannot say, counted by name.
  std::map<std::string, double> changed;   ///< Calls that run as something like them.

  int ranks() const { return static_cast<int>(calls.size()); }
};

/// A folder that `record` has filled, or an OTF2 trace by its anchor file or its folder. Its calls are matched.
Trace read_trace(const std::filesystem::path& path);

/// "MPI_Put (12), MPI_Win_fence (24)".
std::string counts_text(const std::map<std::string, double>& counts);

}  // namespace overlapsim::recorded
