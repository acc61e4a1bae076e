#include "kernel/kernel.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace overlapsim {
namespace {

/// Dates this close, relative to the clock, differ by rounding alone. Taking them as one keeps alike ranks in step.
constexpr double same_instant = 1e-12;

constexpr std::uint32_t flow_alarm = 255;
constexpr double never = std::numeric_limits<double>::infinity();

}  // namespace

void Kernel::start_timer(double delay, Token token) { queue_.push(std::max(served_, now_ + delay), token); }

int Kernel::start_flow(std::span<const Use> uses, double amount, double bound, Token token) {
  const int flow = sharing_.add_flow(uses, bound);
  if (flow == std::ssize(progress_)) progress_.emplace_back();
  progress_[flow] = {.left = amount, .since = now_, .end = never, .alarm = never, .token = token};
  return flow;
}

double Kernel::cancel_flow(int flow) {
  Progress& progress = progress_[flow];
  progress.alarm = -1;
  sharing_.remove_flow(flow);
  return std::max(0.0, progress.left - progress.rate * (now_ - progress.since));
}

void Kernel::run(Listener& listener) {
  listener_ = &listener;
  listener.on_instant_end();
  engine_.run(*this);
}

double Kernel::next_date() {
  // Rates matter only once time moves.
  if (queue_.empty() || queue_.next_date() > std::max(served_, now_)) {
    for (const int flow : sharing_.rebalance()) reschedule(flow);
  }
  return queue_.empty() ? -1 : queue_.next_date();
}

void Kernel::reschedule(int flow) {
  Progress& progress = progress_[flow];
  const double rate = sharing_.rate(flow);
  if (rate == progress.rate) return;
  progress.left = std::max(0.0, progress.left - progress.rate * (now_ - progress.since));
  progress.since = now_;
  progress.rate = rate;
  progress.end = rate > 0 ? std::max(served_, now_ + progress.left / rate) : never;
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
