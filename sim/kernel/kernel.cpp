#include "kernel/kernel.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace overlapsim {
namespace {

/// Dates this close, relative to the clock, differ by rounding alone. Taking them as one keeps alike ranks in step.
constexpr double same_instant = 1e-12;

/// In a batch, a change waits at most this share of its flow's duration.
constexpr double patience = 0.04;

constexpr std::uint32_t flow_alarm = 255;
constexpr double never = std::numeric_limits<double>::infinity();

}  // namespace

void Kernel::start_timer(double delay, Token token) { queue_.push(std::max(served_, now_ + delay), token); }

int Kernel::start_flow(std::span<const Use> uses, double amount, double bound, Token token) {
  const int flow = sharing_.add_flow(uses, bound);
  if (flow == std::ssize(progress_)) progress_.emplace_back();
  progress_[flow] = {.left = amount, .since = now_, .began = now_, .end = never, .alarm = never, .token = token};
  if (is_batching_) newcomers_.push_back(flow);
  return flow;
}

double Kernel::cancel_flow(int flow) {
  Progress& progress = progress_[flow];
  progress.alarm = -1;
  sharing_.remove_flow(flow);
  if (is_batching_) batch_due_ = std::min(batch_due_, now_ + patience * (now_ - progress.began));
  return std::max(0.0, progress.left - progress.rate * (now_ - progress.since));
}

void Kernel::run(Listener& listener) {
  listener_ = &listener;
  listener.on_instant_end();
  engine_.run(*this);
}

double Kernel::next_date() {
  // Rates matter only once time moves.
  if (queue_.empty() || queue_.next_date() > std::max(served_, now_)) share_out();
  const double next = std::min(queue_.empty() ? never : queue_.next_date(), batch_due_);
  return next == never ? -1 : next;
}

void Kernel::share_out() {
  if (is_batching_) {
    for (const int flow : sharing_.start_uncontended()) reschedule(flow, now_);
    for (const int flow : newcomers_) {
      const Progress& progress = progress_[flow];
      if (progress.rate > 0 || progress.alarm < 0) continue;
      batch_due_ = std::min(batch_due_, now_ + patience * progress.left / sharing_.even_share(flow));
    }
    newcomers_.clear();
    if (!sharing_.is_balanced() && batch_due_ > horizon_ && batch_due_ != never) {
      if (batch_start_ < 0) batch_start_ = now_;
      return;
    }
  }
  const double from = batch_start_ < 0 ? now_ : (batch_start_ + now_) / 2;
  for (const int flow : sharing_.rebalance(batch_start_ >= 0)) reschedule(flow, from);
  batch_start_ = -1;
  batch_due_ = never;
}

/// A flow that had no rate yet gets its new one from its start.
void Kernel::reschedule(int flow, double from) {
  Progress& progress = progress_[flow];
  const double rate = sharing_.rate(flow);
  if (rate == progress.rate) return;
  from = progress.rate == 0 ? progress.since : std::max(from, progress.since);
  progress.left = std::max(0.0, progress.left - progress.rate * (from - progress.since));
  progress.since = from;
  progress.rate = rate;
  progress.end = rate > 0 ? std::max({served_, now_, from + progress.left / rate}) : never;
  // A flow that slows down keeps its early alarm, and sets the next when that rings.
  if (progress.end < progress.alarm) set_alarm(flow);
}

void Kernel::set_alarm(int flow) {
  Progress& progress = progress_[flow];
  progress.alarm = progress.end;
  if (progress.end != never) queue_.push(progress.end, {flow, flow_alarm});
}

void Kernel::on_alarm(int flow, double date) {
  Progress& progress = progress_[flow];
  if (progress.alarm != date) return;
  if (progress.end > horizon_) {
    set_alarm(flow);
    return;
  }
  cancel_flow(flow);
  listener_->on_end(progress.token);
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
