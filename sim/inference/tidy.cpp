#include "inference/tidy.hpp"

#include <algorithm>
#include <span>

#include "recording/matching.hpp"

namespace overlapsim::recorded {
namespace {

/// Calls `visit` with each longest run of calls in which each `follows` the first.
template <class Follows, class Visit>
void for_each_run(Calls& calls, Follows follows, Visit visit) {
  for (auto first = calls.begin(); first != calls.end();) {
    const auto end = std::find_if(first + 1, calls.end(), [&](const Call& call) { return !follows(*first, call); });
    if (end - first > 1) visit(std::span(first, end));
    first = end;
  }
}

void sort_waits(Calls& calls) {
  const auto follows = [](const Call& first, const Call& call) {
    return first.kind == Kind::wait && call.kind == Kind::wait;
  };
  for_each_run(calls, follows, [](std::span<Call> run) {
    if (std::ranges::none_of(run, &Call::is_chance)) return;
    std::vector<int> requests;
    for (const Call& wait : run) requests.push_back(wait.request);
    std::ranges::sort(requests);
    for (std::size_t index = 0; index < run.size(); ++index) run[index].request = run[index].partner = requests[index];
  });
}

/// Requests may only trade sources if no other call comes between their waits.
void sort_sources(Calls& calls, int rank, int ranks) {
  std::vector<int> calls_before_wait(calls.size());
  int others = 0;
  for (const Call& call : calls) call.kind == Kind::wait ? calls_before_wait[call.partner] = others : ++others;
  const auto follows = [&](const Call& first, const Call& call) {
    const auto key = [&](const Call& each) {
      return std::tuple(each.kind, each.is_chance, each.tag, each.group, calls_before_wait[&each - calls.data()]);
    };
    return first.kind == Kind::receive && first.is_chance && key(first) == key(call);
  };
  for_each_run(calls, follows, [&](std::span<Call> run) {
    std::map<int, int> seen;
    std::vector<std::pair<int, int>> order;
    for (const Call& receive : run) order.emplace_back(seen[receive.peer]++, modulo(receive.peer - rank, ranks));
    std::ranges::sort(order);
    for (std::size_t index = 0; index < run.size(); ++index) run[index].peer = (rank + order[index].second) % ranks;
  });
}

/// How far each rank comes if every send waits for its receive, and every collective for all its members.
class StrictRun {
 public:
  explicit StrictRun(Trace& trace) : trace_(trace), positions_(trace.ranks()), meeting_of_(trace.ranks()) {
    std::map<std::pair<int, int>, int> numbers;
    for (int rank = 0; rank < trace.ranks(); ++rank) {
      std::map<int, int> made;
      for (const Call& call : trace.calls[rank]) {
        int& meeting = meeting_of_[rank].emplace_back(none);
        if (call.kind != Kind::collective) continue;
        meeting = numbers.try_emplace({call.group, made[call.group]++}, numbers.size()).first->second;
        if (meeting == std::ssize(absent_)) absent_.push_back(0);
        absent_[meeting] += meeting_of_[rank].size() > 1 ? 1 : 0;
      }
    }
  }

  /// Returns whether any rank moved.
  bool advance() {
    bool has_moved = false;
    for (int rank = 0; rank < trace_.ranks(); ++rank) {
      for (; can_pass(rank); has_moved = true) {
        if (const int meeting = meeting_of_[rank][++positions_[rank]]; meeting != none) --absent_[meeting];
      }
    }
    return has_moved;
  }

  /// Returns whether there were any.
  bool buffer_stuck_sends() {
    bool has_found = false;
    for (int rank = 0; rank < trace_.ranks(); ++rank) {
      Call& call = trace_.calls[rank][awaited(rank)];
      if (call.kind == Kind::send) has_found = call.is_buffered = true;
    }
    return has_found;
  }

 private:
  int awaited(int rank) const {
    const Call& call = trace_.calls[rank][positions_[rank]];
    return call.kind == Kind::wait ? call.partner : positions_[rank];
  }

  bool can_pass(int rank) const {
    if (trace_.calls[rank][positions_[rank]].is_request) return true;
    const Call& call = trace_.calls[rank][awaited(rank)];
    if (call.kind == Kind::collective) return absent_[meeting_of_[rank][awaited(rank)]] == 0;
    return call.kind != Kind::end && (call.is_buffered || positions_[call.peer] >= call.partner);
  }

  Trace& trace_;
  std::vector<int> positions_;
  std::vector<std::vector<int>> meeting_of_;
  std::vector<int> absent_;  ///< By meeting: the members that have not reached it.
};

}  // namespace

void settle_chance(Trace& trace) {
  for (int rank = 0; rank < trace.ranks(); ++rank) {
    sort_waits(trace.calls[rank]);
    sort_sources(trace.calls[rank], rank, trace.ranks());
  }
  match_messages(trace);
}

void buffer_unsafe_sends(Trace& trace) {
  StrictRun run(trace);
  while (run.advance() || run.buffer_stuck_sends()) {
  }
}

/// A message takes the first tag whose last message was received before it is.
void simplify_tags(Trace& trace) {
  for (Calls& calls : trace.calls) {
    std::map<int, std::vector<int>> last_receive;  // By peer and tag.
    for (Call& send : calls) {
      if (send.kind != Kind::send) continue;
      std::vector<int>& lasts = last_receive[send.peer];
      const auto tag =
          std::ranges::partition_point(lasts, [&](int last) { return last > send.partner; }) - lasts.begin();
      (tag == std::ssize(lasts) ? lasts.emplace_back() : lasts[tag]) = send.partner;
      send.tag = trace.calls[send.peer][send.partner].tag = static_cast<int>(tag);
    }
  }
}

}  // namespace overlapsim::recorded
