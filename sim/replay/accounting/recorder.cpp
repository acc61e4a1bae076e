#include "replay/accounting/recorder.hpp"

#include <map>

#include "base/error.hpp"
#include "base/limits.hpp"

namespace overlapsim {
namespace {

template <class Record>
std::vector<Record> unfold(const std::vector<std::pair<Representative, Record>>& records,
                           const std::multimap<Representative, int>& traced_ranks) {
  std::vector<Record> unfolded;
  for (const auto& [who, record] : records) {
    for (auto [entry, end] = traced_ranks.equal_range(who); entry != end; ++entry) {
      unfolded.emplace_back(record).rank = entry->second;
    }
  }
  return unfolded;
}

}  // namespace

Recorder::Recorder(const Recording& recording, const Folding& folding)
    : recording_(recording), folding_(folding), is_traced_(folding.size()) {
  for (const int rank : recording.traced_ranks) is_traced_[folding.representative_of(rank)] = true;
}

void Recorder::add_span(Representative who, const Span& span) {
  if (span.end > span.start) spans_.emplace_back(who, span);
  check_size();
}

void Recorder::add_transfer(Representative who, const Transfer& transfer) {
  transfers_.emplace_back(who, transfer);
  check_size();
}

void Recorder::check_size() const {
  if (spans_.size() + transfers_.size() <= limits::traced_events) return;
  refuse("the timeline is past the limit of {} events: trace fewer ranks or steps", limits::traced_events);
}

void Recorder::write(Outcome& outcome, int last_event) const {
  std::multimap<Representative, int> traced_ranks;
  for (const int rank : recording_.traced_ranks) traced_ranks.emplace(folding_.representative_of(rank), rank);
  outcome.traced_ranks = recording_.traced_ranks;
  outcome.spans = unfold(spans_, traced_ranks);
  outcome.transfers = unfold(transfers_, traced_ranks);
  for (int id = last_event; id != none; id = events_[id].cause) {
    const Event& event = events_[id];
    outcome.stages[event.stage].critical += event.date - (event.cause == none ? 0 : events_[event.cause].date);
  }
}

}  // namespace overlapsim
