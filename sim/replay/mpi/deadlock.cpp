#include "replay/mpi/deadlock.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace overlapsim {
namespace {

constexpr std::size_t most_shown = 6;

std::string operation_text(const Task& task) {
  const auto message = [](const char* verb, int peer, Tag tag) {
    return verb + (peer == none ? "any rank" : fmt::format("rank {}", peer)) +
           (tag > 0 && tag != any_tag ? fmt::format(", tag {}", tag) : "");
  };
  if (const auto* send = task.if_is<Send>()) return message("send to ", send->to, send->tag);
  if (const auto* receive = task.if_is<Receive>()) return message("recv from ", receive->from, receive->tag);
  return op_name(task.action);
}

/// A line for each of the first few tasks, with its first few ranks.
std::string list_calls(const Context& context, const std::vector<Call>& calls) {
  std::vector<int> shown;
  std::string text;
  for (const Call& call : calls) {
    if (std::find(shown.begin(), shown.end(), call.task) != shown.end()) continue;
    if (shown.size() == most_shown) return text + "\n  and more";
    shown.push_back(call.task);
    std::vector<std::string> ranks;
    Representative last = Representative::nobody;
    for (const Call& other : calls) {
      if (other.task != call.task || std::exchange(last, other.who) == other.who) continue;
      ranks.push_back(ranks.size() < most_shown ? std::to_string(context.folding.rank(other.who)) : "...");
      if (ranks.size() > most_shown) break;
    }
    const Task& task = context.task(call);
    text += fmt::format("\n  \"{}\" ({}) on rank{} {}{}, in step {}", printable(context.setup.graph.names[task.name]),
                        operation_text(settled(task, context.folding.rank(call.who))), ranks.size() > 1 ? "s" : "",
                        joined(ranks), context.folding.copies() > 1 ? " and others alike" : "", call.step + 1);
  }
  return text;
}

}  // namespace

void refuse_deadlock(const Context& context, const std::vector<Call>& blocked, const std::vector<Call>& unmatched) {
  std::string text;
  if (!blocked.empty()) text += "\nStuck in:" + list_calls(context, blocked);
  if (!unmatched.empty()) text += "\nWithout a partner:" + list_calls(context, unmatched);
  refuse(
      "deadlock at {}.{}\nGive each send its receive and each collective all its members. Where two ranks send "
      "first, make one receive first, or use an exchange or a non-blocking call",
      quantity_text(context.now(), Dimension::time), text);
}

void refuse_unreceived(const Context& context, const std::vector<Call>& sends) {
  refuse("nothing receives these messages:{}\nAdd the receives, or check the ranks and tags",
         list_calls(context, sends));
}

}  // namespace overlapsim
