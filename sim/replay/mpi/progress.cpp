#include "replay/mpi/progress.hpp"

namespace overlapsim {

Progress::Progress(Context& context) : context_(context) {
  const Setup& setup = context.setup;
  if (setup.has_progress_by_calls() && !setup.graph.moves_by_itself && !setup.has_free_network) {
    callers_ = ByRepresentative<Caller>(context.folding.size());
  }
}

bool Progress::needs_calls(const Call& call) const {
  if (!needs_calls() || context_.task(call).mode == Mode::blocking || context_.is_free(call)) return false;
  return !context_.plan.entries[call.task].collective->on_all_ways([&](bool is_within_node) {
    return !overlapsim::needs_calls(context_.setup.platform.mpi.progress_of(is_within_node));
  });
}

void Progress::on_call(Representative who, int cause) {
  if (!needs_calls()) return;
  Caller& caller = callers_[who];
  caller.last_call = context_.now();
  ++caller.calls;
  while (caller.first_debt != none) {
    const Debt debt = debts_[caller.first_debt];
    debts_.give_back(std::exchange(caller.first_debt, debt.next));
    held_[debt.transfer].cause = cause;
    count_call(debt.transfer);
  }
}

int Progress::hold(Token token, int cause) {
  const int transfer = held_.take();
  held_[transfer] = {token, cause, 0};
  return transfer;
}

void Progress::await_call(int transfer, Representative who, std::uint32_t post_mark) {
  ++held_[transfer].missing_calls;
  unjudged_.push_back({transfer, who, post_mark});
}

void Progress::settle(std::vector<Representative>& stalling) {
  for (const auto& [transfer, who, post_mark] : unjudged_) {
    Caller& caller = callers_[who];
    if (caller.is_inside || (caller.last_call == context_.now() && caller.calls != post_mark)) {
      count_call(transfer);
      continue;
    }
    if (caller.first_debt == none) stalling.push_back(who);
    const int debt = debts_.take();
    debts_[debt] = {transfer, std::exchange(caller.first_debt, debt)};
  }
  unjudged_.clear();
}

void Progress::count_call(int transfer) {
  Held& held = held_[transfer];
  if (--held.missing_calls > 0) return;
  released_.push_back({held.token, held.cause});
  held_.give_back(transfer);
}

}  // namespace overlapsim
