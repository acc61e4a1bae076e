#pragma once

#include <deque>
#include <list>
#include <map>
#include <unordered_map>

#include "recording/trace.hpp"

namespace overlapsim::recorded {

/// The messages that stand for a collective have a tag that no program can use.
inline constexpr int collective_tag = -10;

/// What the readers of all formats fill in.
class TraceBuilder {
 public:
  int group_of(std::vector<int> ranks);
  /// A C++ name loses its scopes and arguments.
  int site_of(const std::string& symbol);
  /// Refuses a trace past the limit.
  void count_calls(double calls);

  Trace trace;
  /// What each MPI_Alltoallv sends to each member in the order of their ranks, by rank and then in the order of its
  /// calls.
  std::map<int, std::deque<std::vector<double>>> vectors;

 private:
  std::map<std::vector<int>, int> group_numbers_;
  std::map<std::string, int> site_numbers_;
  double calls_ = 0;
};

/// Appends one rank's calls, and follows its requests by their handles.
class RankBuilder {
 public:
  using Handle = std::int64_t;

  RankBuilder(TraceBuilder& builder, int rank) : builder_(builder), rank_(rank), calls_(builder.trace.calls[rank]) {}

  /// These go with the next call that is added.
  void compute(double seconds, int polls = 0);
  void set_site(int site) { site_ = site; }

  /// Returns the number of a new request, for the calls that are its parts.
  int new_request();
  /// With a `request`, it is only posted.
  Call& add(Call call, int request = none);
  void wait(int request, bool is_chance = false);

  /// Libraries give one handle to all requests that are complete at once, so a handle can stand for several.
  void name(Handle handle, int request) { open_[handle].push_back(request); }
  /// The oldest request of that handle, or `none`. The handle then no longer names it.
  int take(Handle handle);
  /// Its last part, or null if it has none.
  Call* posted(int request);
  /// The program never waits for it.
  void release(int request);

  /// A test that succeeds shows when its request was complete on the recording machine, not when the program needed it.
  /// So the waits of tests move on to the last of the tests and waits in a row. Call this at each of those.
  void pass_tests();
  void wait_by_test(int request);

  void finish();

 private:
  TraceBuilder& builder_;
  int rank_;
  Calls& calls_;
  double work_ = 0;
  int polls_ = 0;
  int site_ = none;
  std::vector<int> last_part_;  ///< By request.
  std::vector<bool> is_waited_for_;
  std::unordered_map<Handle, std::list<int>> open_;
  std::size_t first_tested_ = 0;  ///< The calls from here up to `end_of_tested_` are waits of tests.
  std::size_t end_of_tested_ = 0;
};

}  // namespace overlapsim::recorded
