#include "inference/stages.hpp"

#include <fmt/core.h>

namespace overlapsim::recorded {

std::vector<ItemStages> stages_of(const Outline& outline) {
  std::vector<ItemStages> stages;
  std::map<std::string, int> counts;
  const auto numbered = [&](const std::string& name) {
    return ++counts[name] == 1 ? name : fmt::format("{}_{}", name, counts[name]);
  };
  std::string messages;
  int piece = none;
  std::size_t open = 0;
  for (const Item& item : outline.items) {
    const Call& call = item.call;
    if (std::exchange(piece, item.piece) != item.piece ||
        (open == 0 && (!item.work.empty() || call.kind == Kind::collective)))
      messages.clear();
    if (call.is_request) open += item.parts.size();
    if (call.kind == Kind::wait) open -= std::min(open, item.parts.size());
    ItemStages& named = stages.emplace_back();
    if (const Piece::Role role = outline.loop.pieces[piece].role; role != Piece::Role::loop) {
      named.call = role == Piece::Role::setup ? "setup" : "finish";
      named.compute = named.call + "_compute";
      continue;
    }
    const int request = item.awaited.empty() ? none : item.awaited.begin()->item;
    if (request != none && request + 1 < std::ssize(stages)) {
      named.call = stages[request].call;
    } else if (!item.site.empty()) {
      named.call = item.site;
    } else if (call.kind == Kind::collective) {
      named.call = numbered(op_name(Collective{.op = call.op, .is_vector = call.is_vector}));
    } else {
      named.call = call.kind == Kind::end ? "end" : (messages.empty() ? messages = numbered("messages") : messages);
    }
    named.compute = (call.kind == Kind::wait ? "during_" : "before_") + named.call;
  }
  return stages;
}

}  // namespace overlapsim::recorded
