#include "replay/mpi/receipts.hpp"

#include <algorithm>
#include <tuple>

namespace overlapsim {
namespace {

/// Messages that were sent one overhead apart must not wait for the rounding of the clock.
constexpr double rounding_of_dates = 1e-12;

}  // namespace

Receipts::Receipts(Context& context)
    : context_(context),
      overhead_(context.setup.has_free_network ? 0 : context.setup.platform.mpi.overhead),
      next_turn_(overhead_ > 0 ? context.folding.size() : 0) {}

void Receipts::add(const Call& receive, int cause) {
  if (overhead_ == 0) return context_.complete(receive, cause);
  added_.emplace_back(receive).cause = cause;
}

void Receipts::act() {
  if (added_.empty()) return;
  std::sort(added_.begin(), added_.end(), [](const Call& one, const Call& other) {
    return std::tie(one.who, one.step, one.task) < std::tie(other.who, other.step, other.task);
  });
  const double now = context_.now();
  for (const Call& receive : added_) {
    double& turn = next_turn_[receive.who];
    if (turn <= now * (1 + rounding_of_dates)) {
      turn = now;
      context_.complete(receive, receive.cause);
    } else {
      const int id = waiting_.take();
      waiting_[id] = receive;
      context_.kernel.start_timer(turn - now, token(Signal::receive_completes, id));
    }
    turn += overhead_ * context_.slowdown(receive);
  }
  added_.clear();
}

void Receipts::on_end(int id) {
  context_.complete(waiting_[id], context_.note_event(waiting_[id]));
  waiting_.give_back(id);
}

}  // namespace overlapsim
