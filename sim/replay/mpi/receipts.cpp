#include "replay/mpi/receipts.hpp"

#include <algorithm>
#include <tuple>

namespace overlapsim {
namespace {

/// Messages that were sent one overhead apart must not wait for the rounding of the clock.
constexpr double rounding_of_dates = 1e-12;

}  // namespace

Receipts::Receipts(Context& context) : context_(context) {
  const Platform& platform = context.setup.platform;
  if (!context.setup.has_free_network &&
      platform.mpi.overhead + platform.gpu_overhead(true) + platform.gpu_overhead(false) > 0)
    next_turn_ = ByRepresentative<double>(context.folding.size());
}

void Receipts::add(const Call& receive, int cause, double overhead) {
  if (next_turn_.empty()) return context_.complete(receive, cause);
  added_.push_back({receive, overhead});
  added_.back().receive.cause = cause;
}

void Receipts::act() {
  if (added_.empty()) return;
  std::ranges::sort(added_, {}, [](const Receipt& each) {
    return std::tuple(each.receive.who, each.receive.step, each.receive.task, each.overhead);
  });
  const double now = context_.now();
  for (const auto& [receive, overhead] : added_) {
    double& turn = next_turn_[receive.who];
    if (turn <= now * (1 + rounding_of_dates)) {
      turn = now;
      context_.complete(receive, receive.cause);
    } else {
      const int id = waiting_.take();
      waiting_[id] = receive;
      context_.kernel.start_timer(turn - now, token(Signal::receive_completes, id));
    }
    turn += overhead * context_.slowdown(receive);
  }
  added_.clear();
}

void Receipts::on_end(int id) {
  context_.complete(waiting_[id], context_.note_event(waiting_[id]));
  waiting_.give_back(id);
}

}  // namespace overlapsim
