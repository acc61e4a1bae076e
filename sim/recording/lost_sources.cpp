#include "recording/lost_sources.hpp"

#include <algorithm>
#include <tuple>
#include <unordered_map>

namespace overlapsim::recorded {
namespace {

struct Stray {
  int waits_before;
  double progress;  ///< The share of its sender's calls that came before it.
  int sender;
  const Call* send;
};

struct Opening {
  int wait;
  Call* receive;
};

struct Inbox {
  std::vector<Stray> strays;
  std::vector<Opening> openings;  ///< In the order of their waits.
};

/// Several waits in a row count as one.
std::vector<Inbox> inboxes_of(Trace& trace) {
  std::vector<Inbox> inboxes(trace.ranks());
  std::map<std::tuple<int, int, int, int>, int> known;
  for (int rank = 0; rank < trace.ranks(); ++rank) {
    for (const Call& call : trace.calls[rank]) {
      if (call.kind == Kind::receive && !call.is_void && call.peer >= 0)
        ++known[{call.peer, rank, call.group, call.tag}];
    }
  }
  for (int rank = 0; rank < trace.ranks(); ++rank) {
    Calls& calls = trace.calls[rank];
    std::unordered_map<int, Call*> open;
    int waits = 0;
    for (std::size_t position = 0; position < calls.size(); ++position) {
      Call& call = calls[position];
      if (position > 0 && calls[position - 1].kind == Kind::wait && call.kind != Kind::wait) ++waits;
      if (call.is_void) continue;
      if (call.kind == Kind::receive && call.peer == unknown) open[call.request] = &call;
      if (call.kind == Kind::wait && open.contains(call.request))
        inboxes[rank].openings.push_back({waits, open[call.request]});
      if (call.kind != Kind::send) continue;
      const auto taken = known.find({rank, call.peer, call.group, call.tag});
      if (taken == known.end() || taken->second-- <= 0)
        inboxes[call.peer].strays.push_back({waits, 1.0 * position / std::ssize(calls), rank, &call});
    }
  }
  return inboxes;
}

void fill(const Opening& opening, const Stray& stray) {
  Call& receive = *opening.receive;
  std::tie(receive.peer, receive.group, receive.tag) = std::tie(stray.sender, stray.send->group, stray.send->tag);
  receive.is_void = false;
}

void clear(Inbox& inbox) {
  for (const Opening& opening : inbox.openings) opening.receive->is_void = true;
}

/// Returns whether all found a place.
bool fill_by_waits(Inbox& inbox) {
  clear(inbox);
  std::ranges::stable_sort(inbox.strays, {}, &Stray::waits_before);
  auto opening = inbox.openings.begin();
  for (const Stray& stray : inbox.strays) {
    opening = std::find_if(opening, inbox.openings.end(),
                           [&](const Opening& each) { return each.wait >= stray.waits_before; });
    if (opening == inbox.openings.end()) return inbox.openings.empty();
    fill(*opening++, stray);
  }
  return true;
}

/// Each as late as its share allows: 2 messages go to the 2nd and 4th of 4 receives.
void fill_evenly(Inbox& inbox) {
  clear(inbox);
  std::ranges::stable_sort(inbox.strays, {}, &Stray::progress);
  const std::size_t count = std::min(inbox.strays.size(), inbox.openings.size());
  for (std::size_t index = 0; index < count; ++index)
    fill(inbox.openings[((index + 1) * inbox.openings.size() - 1) / count], inbox.strays[index]);
}

}  // namespace

void find_lost_sources(Trace& trace) {
  std::vector<Inbox> inboxes = inboxes_of(trace);
  if (!std::ranges::all_of(inboxes, fill_by_waits)) std::ranges::for_each(inboxes, fill_evenly);
  for (const Inbox& inbox : inboxes) {
    const std::size_t filled = std::min(inbox.strays.size(), inbox.openings.size());
    if (filled > 0)
      trace.changed["MPI_Irecv with a source that is inferred from the sends"] += static_cast<double>(filled);
  }
}

}  // namespace overlapsim::recorded
