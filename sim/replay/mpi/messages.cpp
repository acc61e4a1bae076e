#include "replay/mpi/messages.hpp"

#include <algorithm>
#include <tuple>

#include "base/error.hpp"

namespace overlapsim {
namespace {

constexpr int few_channels = 32;

}  // namespace

Messages::Messages(Context& context, Network& network, Gates& gates)
    : context_(context), network_(network), gates_(gates) {
  const std::size_t channels = context.plan.exchange_channels;
  if (channels <= few_channels) by_channel_.resize(channels * context.folding.size());
}

int Messages::destination(const Call& call) const {
  const Task& task = context_.task(call);
  if (task.op == Op::send) return task.peer;
  return context_.setup.graph.ranks.neighbour(context_.folding.rank(call.twin), task.axis, task.shift, task.periodic);
}

int Messages::take_partner(Queue& queue, const Call& call, bool is_send) {
  for (int id = queue.first, before = none; id != none; before = id, id = messages_[id].next) {
    const Call& send = is_send ? call : messages_[id].send;
    const Task& receive = context_.task(is_send ? messages_[id].receive : call);
    if (receive.op == Op::recv && ((receive.peer != none && receive.peer != send.twin) ||
                                   (receive.tag != none && receive.tag != context_.task(send).tag))) {
      continue;
    }
    (before == none ? queue.first : messages_[before].next) = messages_[id].next;
    if (queue.last == id) queue.last = before;
    return id;
  }
  return none;
}

int Messages::meet(const Call& call, bool is_send, int receiver, int source) {
  const Plan& plan = context_.plan;
  const int channel = plan.entries[call.task].channel;
  auto entry = by_address_.end();
  if (channel == none || by_channel_.empty()) {
    Address address{receiver, source, plan.task(call.task).tag};
    if (channel != none) {
      address = {receiver, none, channel};
    } else if (plan.programs[context_.setup.graph.program_index(receiver)].has_wildcards) {
      address = {receiver, none, none};
    }
    entry = by_address_.try_emplace(address).first;
  }
  Mailbox& box = entry != by_address_.end()
                     ? entry->second
                     : by_channel_[static_cast<std::size_t>(receiver) * plan.exchange_channels + channel];
  int id = take_partner(is_send ? box.receives : box.sends, call, is_send);
  if (id == none) {
    id = messages_.take();
    Message& message = messages_[id];
    message.send = message.receive = {};
    message.next = none;
    message.has_arrived = false;
    Queue& queue = is_send ? box.sends : box.receives;
    (queue.last == none ? queue.first : messages_[queue.last].next) = id;
    queue.last = id;
  } else if (entry != by_address_.end() && box.sends.first == none && box.receives.first == none) {
    by_address_.erase(entry);
  }
  return id;
}

void Messages::post_send(const Call& call, int destination) {
  const Task& task = context_.task(call);
  const bool is_to_self = destination == context_.folding.rank(call.twin);
  if (destination == none || (is_to_self && task.op == Op::exchange)) {
    context_.complete(call, call.cause);
    return;
  }
  const int id = meet(call, true, context_.folding.twin(destination), call.twin);
  Message& message = messages_[id];
  message.send = call;
  message.send_mark = gates_.on_post(call.twin);
  message.to_node = context_.setup.node_of(destination);
  message.is_eager = is_to_self || task.bytes <= context_.setup.platform.mpi.eager_limit;
  message.has_arrived = is_to_self;
  if (message.is_eager) context_.complete(call, call.cause);
  if (message.is_eager && !is_to_self) leave(id, call.cause);
  if (message.receive.twin != none) on_match(id, call.cause);
}

void Messages::post_receive(const Call& call) {
  const Task& task = context_.task(call);
  if (task.op == Op::exchange) {
    const int rank = context_.folding.rank(call.twin);
    const int source = context_.setup.graph.ranks.neighbour(rank, task.axis, -task.shift, task.periodic);
    if (source == none || source == rank) {
      context_.complete(call, call.cause);
      return;
    }
  }
  const int id = meet(call, false, call.twin, task.peer);
  Message& message = messages_[id];
  message.receive = call;
  message.receive_mark = gates_.on_post(call.twin);
  if (message.send.twin != none) on_match(id, call.cause);
}

void Messages::on_match(int id, int cause) {
  const Message& message = messages_[id];
  const Task& send = context_.task(message.send);
  const Task& receive = context_.task(message.receive);
  if (receive.op == Op::recv && receive.bytes < send.bytes) {
    const std::vector<std::string>& names = context_.setup.graph.names;
    refuse(
        R"(task "{}" on rank {} has room for {:.0f} B, but "{}" on rank {} sends it {:.0f} B: give both the same bytes)",
        printable(names[receive.name]), message.receive.twin, receive.bytes, printable(names[send.name]),
        message.send.twin, send.bytes);
  }
  if (message.has_arrived) {
    context_.complete(message.receive, cause);
    messages_.give_back(id);
  } else if (!message.is_eager && !gates_.apply()) {
    leave(id, cause);
  } else if (!message.is_eager) {
    const int gate = gates_.put_up(token(Signal::message_leaves, id), cause);
    gates_.need(gate, message.send.twin, message.send_mark);
    gates_.need(gate, message.receive.twin, message.receive_mark);
  }
}

void Messages::leave(int id, int cause) {
  Message& message = messages_[id];
  const Task& task = context_.task(message.send);
  message.send.cause = cause;
  message.left_at = context_.now();
  message.footprint.clear();
  network_.add_message(message.footprint, context_.node(message.send.twin), message.to_node);
  network_.count(message.footprint, task.bytes, task.stage);
  context_.kernel.start_timer(network_.latency(message.footprint, task.bytes),
                              token(task.bytes > 0 ? Signal::message_moves : Signal::message_arrives, id));
}

void Messages::move(int id) {
  const Message& message = messages_[id];
  network_.crowd(message.footprint, context_.node(message.send.twin), message.to_node, 1);
  network_.start_flow(message.footprint, context_.task(message.send).bytes, token(Signal::message_arrives, id));
}

Call Messages::arrive(int id) {
  Message& message = messages_[id];
  const Task& task = context_.task(message.send);
  if (task.bytes > 0) network_.crowd(message.footprint, context_.node(message.send.twin), message.to_node, -1);
  if (context_.traces(message.send)) {
    context_.recorder.add_transfer({message.send.twin, &task, task.bytes, message.left_at, context_.now()});
  }
  const int event = context_.note_event(message.send);
  message.has_arrived = true;
  if (!message.is_eager) context_.complete(message.send, event);
  if (message.receive.twin != none) {
    context_.complete(message.receive, event);
    messages_.give_back(id);
  }
  return message.send;
}

std::vector<Call> Messages::unmatched() const {
  std::vector<Call> calls;
  const auto collect = [&](const Mailbox& box) {
    for (int id = box.sends.first; id != none; id = messages_[id].next) calls.push_back(messages_[id].send);
    for (int id = box.receives.first; id != none; id = messages_[id].next) calls.push_back(messages_[id].receive);
  };
  for (const Mailbox& box : by_channel_) collect(box);
  for (const auto& entry : by_address_) collect(entry.second);
  std::sort(calls.begin(), calls.end(), [](const Call& one, const Call& other) {
    return std::tie(one.twin, one.step, one.task) < std::tie(other.twin, other.step, other.task);
  });
  return calls;
}

}  // namespace overlapsim
