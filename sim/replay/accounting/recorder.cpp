#include "replay/accounting/recorder.hpp"

#include <map>

#include "base/error.hpp"
#include "base/limits.hpp"

namespace overlapsim {
namespace {

template <class Record>
std::vector<Record> unfold(const std::vector<Record>& records, const std::multimap<int, int>& ranks_of_twin) {
  std::vector<Record> unfolded;
  for (const Record& record : records) {
    for (auto [entry, end] = ranks_of_twin.equal_range(record.rank); entry != end; ++entry) {
      unfolded.emplace_back(record).rank = entry->second;
    }
  }
  return unfolded;
}

}  // namespace

Recorder::Recorder(const Recording& recording, const Folding& folding)
    : recording_(recording), folding_(folding), is_traced_(folding.size()) {
  for (const int rank : recording.traced_ranks) is_traced_[folding.twin(rank)] = true;
}

void Recorder::add_span(const Span& span) {
  if (span.end > span.start) spans_.push_back(span);
  check_size();
}

void Recorder::add_transfer(const Transfer& transfer) {
  transfers_.push_back(transfer);
  check_size();
}

void Recorder::check_size() const {
  if (spans_.size() + transfers_.size() <= limits::traced_events) return;
  refuse("the timeline is past the limit of {} events: trace fewer ranks or steps", limits::traced_events);
}

void Recorder::write(Outcome& outcome, int last_event) const {
  std::multimap<int, int> ranks_of_twin;
  for (const int rank : recording_.traced_ranks) ranks_of_twin.emplace(folding_.twin(rank), rank);
  outcome.traced_ranks = recording_.traced_ranks;
  outcome.spans = unfold(spans_, ranks_of_twin);
  outcome.transfers = unfold(transfers_, ranks_of_twin);
  for (int id = last_event; id != none; id = events_[id].cause) {
    const Event& event = events_[id];
    outcome.stages[event.stage].critical += event.date - (event.cause == none ? 0 : events_[event.cause].date);
  }
}

}  // namespace overlapsim
