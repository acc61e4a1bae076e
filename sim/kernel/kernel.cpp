#include "kernel/kernel.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace overlapsim {
namespace {

/// Dates this close, relative to the clock, differ by rounding alone. Taking them as one keeps alike ranks in step.
constexpr double same_instant = 1e-12;

// A batch lasts at most these shares of its flows' geometric mean duration, and of any one's.
constexpr double mean_patience = 0.01;
constexpr double own_patience = 0.05;

/// Fewer flows are cheap to solve at every change, and too few for the errors of batches to average out.
constexpr int many_flows = 1024;

constexpr std::uint32_t flow_alarm = 255;
constexpr double never = std::numeric_limits<double>::infinity();

}  // namespace

void Kernel::Batch::add(double now, double duration) {
  if (changes++ == 0) start = now;
  delays += now - start;
  log_durations += std::log(duration);
  latest = std::min(latest, now + own_patience * duration);
}

double Kernel::Batch::due() const {
  return changes == 0 ? never : std::min(latest, start + mean_patience * std::exp(log_durations / changes));
}

void Kernel::start_timer(double delay, Token token) { queue_.push(std::max(served_, now_ + delay), token); }

int Kernel::start_flow(std::span<const Use> uses, double amount, double bound, Token token) {
  const int flow = sharing_.add_flow(uses, bound);
  if (flow == std::ssize(transits_)) transits_.emplace_back();
  transits_[flow] = {.left = amount, .since = now_, .began = now_, .end = never, .alarm = never, .token = token};
  if (is_batching_) newcomers_.push_back(flow);
  return flow;
}

double Kernel::cancel_flow(int flow) {
  Transit& transit = transits_[flow];
  transit.alarm = -1;
  sharing_.remove_flow(flow);
  if (is_batching_) batch_.add(now_, now_ - transit.began);
  return std::max(0.0, transit.left - transit.rate * (now_ - transit.since));
}

void Kernel::run(Listener& listener) {
  listener_ = &listener;
  listener.on_instant_end();
  engine_.run(*this);
}

void Kernel::run_aside(Listener& listener) {
  listener_ = &listener;
  listener.on_instant_end();
  for (double date = next_date(); date >= 0; date = next_date()) advance_to(std::max(date, now_));
}

double Kernel::next_date() {
  // Rates matter only once time moves.
  if (queue_.empty() || queue_.next_date() > std::max(served_, now_)) share_out();
  const double next = std::min(queue_.empty() ? never : queue_.next_date(), std::max(now_, batch_.due()));
  return next == never ? -1 : next;
}

void Kernel::share_out() {
  if (is_batching_) {
    for (const int flow : sharing_.start_uncontended()) reschedule(flow, now_);
    for (const int flow : newcomers_) {
      const Transit& transit = transits_[flow];
      if (transit.rate > 0 || transit.alarm < 0) continue;
      batch_.add(now_, transit.left / sharing_.even_share(flow));
    }
    newcomers_.clear();
    if (!sharing_.is_balanced() && sharing_.flow_count() >= many_flows && batch_.changes > 0 && batch_.due() > horizon_)
      return;
  }
  solve_batch();
}

void Kernel::solve_batch() {
  const bool has_waited = batch_.changes > 0 && batch_.start < now_;
  has_batched_ = has_batched_ || has_waited;
  for (const int flow : sharing_.rebalance(has_waited))
    reschedule(flow, has_waited ? batch_.start + batch_.delays / batch_.changes : now_);
  batch_ = {};
}

/// A flow that had no rate yet gets its new one from its start.
void Kernel::reschedule(int flow, double from) {
  Transit& transit = transits_[flow];
  const double rate = sharing_.rate(flow);
  if (rate == transit.rate) return;
  from = transit.rate == 0 ? transit.since : std::max(from, transit.since);
  transit.left = std::max(0.0, transit.left - transit.rate * (from - transit.since));
  transit.since = from;
  transit.rate = rate;
  transit.end = rate > 0 ? std::max({served_, now_, from + transit.left / rate}) : never;
  // A flow that slows down keeps its early alarm, and sets the next when that rings.
  if (transit.end < transit.alarm) set_alarm(flow);
}

void Kernel::set_alarm(int flow) {
  Transit& transit = transits_[flow];
  transit.alarm = transit.end;
  if (transit.end != never) queue_.push(transit.end, {flow, flow_alarm});
}

void Kernel::on_alarm(int flow, double date) {
  Transit& transit = transits_[flow];
  if (transit.alarm != date) return;
  // A short flow must not slip through at a rate that the waiting changes would have cut.
  if (batch_.changes > 0 && now_ - batch_.start > own_patience * (now_ - transit.began)) solve_batch();
  if (transit.alarm != date) return;
  if (transit.end > horizon_) {
    set_alarm(flow);
    return;
  }
  cancel_flow(flow);
  listener_->on_end(transit.token);
}

void Kernel::advance_to(double now) {
  now_ = now;
  horizon_ = now * (1 + same_instant);
  due_.clear();
  while (!queue_.empty() && queue_.next_date() <= horizon_) {
    served_ = queue_.next_date();
    queue_.serve(due_);
  }
  for (const auto& [date, token] : due_) {
    if (token.kind == flow_alarm) {
      on_alarm(token.subject, date);
    } else {
      listener_->on_end(token);
    }
  }
  listener_->on_instant_end();
}

}  // namespace overlapsim
