#include "recording/matching.hpp"

#include <algorithm>
#include <list>

#include "base/error.hpp"
#include "base/limits.hpp"

namespace overlapsim::recorded {
namespace {

/// Sizes up to so many times their mean count as even.
constexpr double even_enough = 2;

/// One member's part in a collective call.
struct Attendance {
  int rank;
  int position;
  const std::vector<double>* sizes;
};

/// The mean of what the members send each other, or `none` if that is too uneven.
double even_size(const std::vector<Attendance>& members) {
  double sum = 0;
  double least = limits::largest_quantity;
  double most = 0;
  for (std::size_t from = 0; from < members.size(); ++from) {
    for (std::size_t to = 0; to < members.size(); ++to) {
      const double size = members[from].sizes->at(to);
      if (from == to && members.size() > 1) continue;
      sum += size;
      least = std::min(least, size);
      most = std::max(most, size);
    }
  }
  const double mean = sum / std::max(1.0, std::ssize(members) * (std::ssize(members) - 1.0));
  return members.size() == 1 || (least > 0 && most <= even_enough * mean) ? mean : none;
}

/// As MPICH's scattered algorithm posts them.
Calls messages_of(const std::vector<Attendance>& members, int place, const Call& call) {
  Calls parts;
  const auto size = static_cast<int>(members.size());
  for (const Kind kind : {Kind::receive, Kind::send}) {
    for (int offset = 1; offset < size; ++offset) {
      const int other = modulo(kind == Kind::send ? place - offset : place + offset, size);
      const double bytes = kind == Kind::send ? members[place].sizes->at(other) : members[other].sizes->at(place);
      if (bytes == 0) continue;
      parts.push_back({.kind = kind,
                       .is_request = true,
                       .peer = members[other].rank,
                       .tag = collective_tag,
                       .group = call.group,
                       .request = call.request,
                       .site = call.site,
                       .bytes = kind == Kind::send ? bytes : 0});
    }
  }
  return parts;
}

class CollectiveMatcher {
 public:
  explicit CollectiveMatcher(TraceBuilder& builder) : builder_(builder), trace_(builder.trace) {}

  void match() {
    std::vector<std::vector<std::vector<Attendance>>> by_group(trace_.groups.size());
    for (int rank = 0; rank < trace_.ranks(); ++rank) {
      std::map<int, std::size_t> made;
      const auto& vectors = builder_.vectors[rank];
      auto next_vector = vectors.begin();
      for (int position = 0; position < std::ssize(trace_.calls[rank]); ++position) {
        const Call& call = trace_.calls[rank][position];
        if (call.kind != Kind::collective || call.is_void) continue;
        auto& meetings = by_group[call.group];
        if (made[call.group] == meetings.size()) meetings.emplace_back();
        meetings[made[call.group]++].push_back(
            {rank, position, call.is_vector && next_vector != vectors.end() ? &*next_vector++ : nullptr});
      }
    }
    for (std::size_t group = 0; group < by_group.size(); ++group) {
      for (const std::vector<Attendance>& members : by_group[group]) settle(members, trace_.groups[group]);
    }
    for (auto& [rank, replacements] : replacements_) replace(trace_.calls[rank], replacements);
  }

 private:
  Call& call_of(const Attendance& member) { return trace_.calls[member.rank][member.position]; }

  void settle(const std::vector<Attendance>& members, const std::vector<int>& group) {
    const auto [absent, stranger] = std::ranges::mismatch(group, members, {}, {}, &Attendance::rank);
    if (absent != group.end() || stranger != members.end()) {
      refuse("rank {} and rank {} make different numbers of collective calls on a communicator: one log may be cut off",
             absent != group.end() ? *absent : stranger->rank, members.front().rank);
    }
    const Call first = call_of(members.front());
    double bytes = 0;
    double most = 0;
    for (const Attendance& member : members) {
      const Call& call = call_of(member);
      const bool is_alike = call.op == first.op && call.is_vector == first.is_vector && call.peer == first.peer &&
                            call.is_request == first.is_request;
      if (has_root(call.op) && !std::ranges::binary_search(group, call.peer))
        refuse("rank {} calls a collective whose root is not in its communicator", member.rank);
      if (!is_alike)
        refuse(
            "ranks {} and {} differ in the order or the root of their collectives, on communicators with the same "
            "members",
            members.front().rank, member.rank);
      bytes += call.bytes;
      most = std::max(most, call.bytes);
    }
    bytes /= std::ssize(members);
    if (most > even_enough * bytes)
      trace_.changed[fmt::format("an uneven {} with its mean size", op_name(Collective{.op = first.op}))] +=
          std::ssize(members);
    if (members.front().sizes != nullptr) bytes = even_size(members);
    for (int place = 0; place < std::ssize(members); ++place) {
      Call& call = call_of(members[place]);
      call.bytes = bytes;
      if (bytes != none) continue;
      call.is_void = true;
      const Calls& parts = replacements_[members[place].rank][members[place].position] =
          messages_of(members, place, call);
      builder_.count_calls(std::ssize(parts));
    }
  }

  static void replace(Calls& calls, std::map<int, Calls>& replacements) {
    int next_request = std::ranges::max(calls, {}, &Call::request).request + 1;
    Calls replaced;
    for (int position = 0; position < std::ssize(calls); ++position) {
      replaced.push_back(calls[position]);
      const auto parts = replacements.find(position);
      if (parts == replacements.end()) continue;
      if (!calls[position].is_request) {
        parts->second.push_back({.kind = Kind::wait, .site = calls[position].site});
        for (Call& part : parts->second) part.request = next_request;
        ++next_request;
      }
      replaced.insert(replaced.end(), parts->second.begin(), parts->second.end());
    }
    calls = std::move(replaced);
  }

  TraceBuilder& builder_;
  Trace& trace_;
  std::map<int, std::map<int, Calls>> replacements_;  ///< By rank and position.
};

/// The work before a call that goes is done before the next.
void compact(Calls& calls) {
  Calls kept;
  std::unordered_map<int, std::vector<int>> parts;
  Call carried;
  const auto keep = [&](Call call) -> Call& {
    call.work = std::exchange(carried.work, 0);
    call.polls = std::exchange(carried.polls, 0);
    return kept.emplace_back(call);
  };
  for (const Call& call : calls) {
    carried.work += call.work;
    carried.polls = static_cast<int>(std::min(1e9, 1.0 * carried.polls + call.polls));
    if (call.is_void) continue;
    if (call.is_request) parts[call.request].push_back(std::ssize(kept));
    if (call.kind != Kind::wait) {
      keep(call).partner = none;
    } else if (const auto posted = parts.extract(call.request)) {
      for (const int part : posted.mapped()) {
        kept[part].request = part;
        Call& wait = keep(call);
        wait.request = wait.partner = part;
      }
    }
  }
  calls = std::move(kept);
}

/// Returns how many found no partner. Those are made void.
double pair_messages(Trace& trace) {
  std::vector<std::map<std::tuple<int, int, int>, std::list<int>>> awaited(trace.ranks());
  for (int rank = 0; rank < trace.ranks(); ++rank) {
    for (int position = 0; position < std::ssize(trace.calls[rank]); ++position) {
      const Call& call = trace.calls[rank][position];
      if (call.kind == Kind::receive) awaited[rank][{call.peer, call.group, call.tag}].push_back(position);
    }
  }
  for (int rank = 0; rank < trace.ranks(); ++rank) {
    for (int position = 0; position < std::ssize(trace.calls[rank]); ++position) {
      Call& send = trace.calls[rank][position];
      if (send.kind != Kind::send || send.peer < 0) continue;
      const auto receives = awaited[send.peer].find({rank, send.group, send.tag});
      if (receives == awaited[send.peer].end() || receives->second.empty()) continue;
      send.partner = receives->second.front();
      receives->second.pop_front();
      trace.calls[send.peer][send.partner].partner = position;
    }
  }
  double alone = 0;
  for (Calls& calls : trace.calls) {
    for (Call& call : calls) alone += (call.is_void = call.is_message() && call.partner == none) ? 1 : 0;
  }
  return alone;
}

}  // namespace

void match_collectives(TraceBuilder& builder) { CollectiveMatcher(builder).match(); }

void match_messages(Trace& trace) {
  for (Calls& calls : trace.calls) compact(calls);
  const double alone = pair_messages(trace);
  if (alone == 0) return;
  trace.left_out["sends and receives without a partner"] += alone;
  match_messages(trace);
}

}  // namespace overlapsim::recorded
