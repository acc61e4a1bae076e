#include "kernel/flows.hpp"

#include <algorithm>

namespace overlapsim {

double Flows::progress(const Convoy& convoy, double now) const {
  return convoy.meter.at(now) + (convoy.held_by == none ? 0 : bottlenecks_[convoy.held_by].meter.at(now));
}

int Flows::start(std::span<const Use> uses, double amount, double bound, Token token, double now) {
  const int id = sharing_.add_flow(uses, bound);
  if (id == std::ssize(convoys_)) convoys_.emplace_back();
  Convoy& convoy = convoys_[id];
  if (convoy.flows.empty()) {
    convoy.meter = {};
    convoy.flows.push_back({amount, token});
    opened_.push_back(id);
    return id;
  }
  const double goal = progress(convoy, now) + amount;
  const bool is_first = goal < convoy.flows.front().goal;
  convoy.flows.push_back({goal, token});
  std::push_heap(convoy.flows.begin(), convoy.flows.end());
  if (is_first) on_first_changed(id);
  return id;
}

double Flows::cancel(int id, Token token, double now) {
  auto& flows = convoys_[id].flows;
  const auto flow = std::find_if(flows.begin(), flows.end(), [&](const Flow& each) {
    return each.token.subject == token.subject && each.token.kind == token.kind;
  });
  const double left = std::max(0.0, flow->goal - progress(convoys_[id], now));
  flows.erase(flow);
  std::make_heap(flows.begin(), flows.end());
  sharing_.remove_flow(id);
  on_first_changed(id);
  return left;
}

/// A bottleneck's alarm is left to `share_out`, since its rate has changed as well.
void Flows::on_first_changed(int id) {
  Convoy& convoy = convoys_[id];
  if (convoy.flows.empty()) {
    convoy.meter.alarm = never;
    release(convoy);
  } else if (convoy.held_by == none) {
    set_alarm(convoy.meter, convoy.flows.front().goal, {id, convoy_alarm});
  } else {
    sift(bottlenecks_[convoy.held_by], convoy.place, {convoy.flows.front().goal - convoy.meter.reading, id});
  }
}

void Flows::release(Convoy& convoy) {
  if (convoy.held_by == none) return;
  Bottleneck& bottleneck = bottlenecks_[std::exchange(convoy.held_by, none)];
  const Held last = bottleneck.heap.back();
  bottleneck.heap.pop_back();
  if (convoy.place < std::ssize(bottleneck.heap)) sift(bottleneck, convoy.place, last);
  if (bottleneck.heap.empty()) bottleneck.meter = {};  // Small readings keep their digits.
}

/// Puts `held` into the heap, in which `place` is free.
void Flows::sift(Bottleneck& bottleneck, int place, Held held) {
  std::vector<Held>& heap = bottleneck.heap;
  const auto pull = [&](int from) {
    heap[place] = heap[from];
    convoys_[heap[place].convoy].place = place;
    place = from;
  };
  while (place > 0 && held.goal < heap[(place - 1) / 2].goal) pull((place - 1) / 2);
  for (int child = 2 * place + 1; child < std::ssize(heap); child = 2 * place + 1) {
    if (child + 1 < std::ssize(heap) && heap[child + 1].goal < heap[child].goal) ++child;
    if (heap[child].goal >= held.goal) break;
    pull(child);
  }
  heap[place] = held;
  convoys_[held.convoy].place = place;
}

int Flows::bottleneck_at(int resource) {
  if (resource >= std::ssize(by_resource_)) by_resource_.resize(resource + 1, none);
  if (by_resource_[resource] == none) {
    by_resource_[resource] = static_cast<int>(bottlenecks_.size());
    bottlenecks_.emplace_back();
  }
  return by_resource_[resource];
}

void Flows::move_to_bottleneck(int id, double now) {
  Convoy& convoy = convoys_[id];
  if (convoy.flows.empty()) return;
  const int resource = sharing_.bottleneck_of(id);
  const int target = resource == none ? none : bottleneck_at(resource);
  if (target == convoy.held_by && (target != none || convoy.meter.rate > 0)) return;
  const double done = progress(convoy, now);
  release(convoy);
  if (target == none) {
    convoy.meter = {done, now, sharing_.bound_of(id)};
  } else {
    Bottleneck& bottleneck = bottlenecks_[target];
    convoy.meter = {done - bottleneck.meter.at(now)};
    convoy.held_by = target;
    convoy.place = static_cast<int>(bottleneck.heap.size());
    bottleneck.heap.emplace_back();
  }
  on_first_changed(id);
}

void Flows::share_out(double now) {
  const Sharing::Changes& changes = sharing_.rebalance();
  for (const int id : opened_) move_to_bottleneck(id, now);
  opened_.clear();
  for (const int id : changes.convoys) move_to_bottleneck(id, now);
  for (const int resource : changes.bottlenecks) {
    const int id = bottleneck_at(resource);
    auto& [meter, heap] = bottlenecks_[id];
    if (heap.empty()) continue;
    meter = {meter.at(now), now, sharing_.rate_at(resource), meter.alarm};
    set_alarm(meter, heap.front().goal, {id, bottleneck_alarm});
  }
}

/// A meter that slows down keeps its early alarm, and sets the next when that rings.
void Flows::set_alarm(Meter& meter, double goal, Token token) {
  const double date = std::max(queue_.last_served(), meter.date_of(goal));
  if (date < meter.alarm) queue_.push(meter.alarm = date, token);
}

void Flows::end_first(int id, std::vector<Token>& ended) {
  auto& flows = convoys_[id].flows;
  ended.push_back(flows.front().token);
  std::pop_heap(flows.begin(), flows.end());
  flows.pop_back();
  sharing_.remove_flow(id);
}

void Flows::on_alarm(const EventQueue<Token>::Event& alarm, double horizon, std::vector<Token>& ended) {
  const int id = alarm.payload.subject;
  if (alarm.payload.kind == convoy_alarm) {
    Convoy& convoy = convoys_[id];
    if (convoy.meter.alarm != alarm.date) return;
    convoy.meter.alarm = never;
    while (!convoy.flows.empty() && convoy.meter.date_of(convoy.flows.front().goal) <= horizon) end_first(id, ended);
    return on_first_changed(id);
  }
  auto& [meter, heap] = bottlenecks_[id];
  if (meter.alarm != alarm.date) return;
  meter.alarm = never;
  if (meter.date_of(heap.front().goal) > horizon) return set_alarm(meter, heap.front().goal, alarm.payload);
  while (!heap.empty() && meter.date_of(heap.front().goal) <= horizon) {
    const int convoy = heap.front().convoy;
    end_first(convoy, ended);
    on_first_changed(convoy);
  }
}

}  // namespace overlapsim
