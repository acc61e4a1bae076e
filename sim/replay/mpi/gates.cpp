#include "replay/mpi/gates.hpp"

namespace overlapsim {

Gates::Gates(Context& context) : context_(context) {
  const Setup& setup = context.setup;
  if (setup.platform.mpi.progress == ProgressMode::on_call && !setup.graph.moves_by_itself) {
    callers_.resize(context.folding.size());
  }
}

void Gates::on_call(int twin, int cause) {
  if (!apply()) return;
  Caller& caller = callers_[twin];
  caller.last_call = context_.now();
  ++caller.calls;
  while (caller.first_hold != none) {
    const Hold hold = holds_[caller.first_hold];
    holds_.give_back(std::exchange(caller.first_hold, hold.next));
    gates_[hold.gate].cause = cause;
    release(hold.gate);
  }
}

int Gates::put_up(Token token, int cause) {
  const int gate = gates_.take();
  gates_[gate] = {token, cause, 0};
  return gate;
}

void Gates::need(int gate, int twin, std::uint32_t post_mark) {
  ++gates_[gate].missing;
  needs_.push_back({gate, twin, post_mark});
}

void Gates::settle(std::vector<int>& stalling) {
  for (const Need& need : needs_) {
    Caller& caller = callers_[need.twin];
    if (caller.is_inside || (caller.last_call == context_.now() && caller.calls != need.post_mark)) {
      release(need.gate);
      continue;
    }
    if (caller.first_hold == none) stalling.push_back(need.twin);
    const int hold = holds_.take();
    holds_[hold] = {need.gate, std::exchange(caller.first_hold, hold)};
  }
  needs_.clear();
}

void Gates::release(int id) {
  Gate& gate = gates_[id];
  if (--gate.missing > 0) return;
  opened_.push_back({gate.token, gate.cause});
  gates_.give_back(id);
}

}  // namespace overlapsim
