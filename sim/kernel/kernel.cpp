#include "kernel/kernel.hpp"

#include <algorithm>

namespace overlapsim {
namespace {

/// Dates this close, relative to the clock, differ by rounding alone. Taking them as one keeps alike ranks in step.
constexpr double same_instant = 1e-12;

/// So many events take about as long as a fetch from memory.
constexpr std::size_t look_ahead = 8;

}  // namespace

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
  if (is_stopped_) return -1;
  // Rates matter only once time moves.
  if (queue_.empty() || queue_.next_date() > std::max(queue_.last_served(), now_)) flows_.share_out(now_);
  return queue_.empty() ? -1 : queue_.next_date();
}

void Kernel::advance_to(double now) {
  now_ = now;
  const double horizon = now * (1 + same_instant);
  due_.clear();
  while (!queue_.empty() && queue_.next_date() <= horizon) queue_.serve(due_);
  bool has_news = false;
  for (std::size_t index = 0; index < due_.size(); ++index) {
    if (index + look_ahead < due_.size()) listener_->expect(due_[index + look_ahead].payload);
    const auto& event = due_[index];
    if (!Flows::is_alarm(event.payload)) {
      listener_->on_end(event.payload);
      has_news = true;
      continue;
    }
    flows_.on_alarm(event, horizon, ended_);
    for (std::size_t later = 1; later < ended_.size(); ++later) listener_->expect(ended_[later]);
    for (const Token token : ended_) listener_->on_end(token);
    has_news = has_news || !ended_.empty();
    ended_.clear();
  }
  if (has_news) listener_->on_instant_end();
}

}  // namespace overlapsim
