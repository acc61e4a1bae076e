#include "replay/mpi/messages.hpp"

#include <algorithm>
#include <tuple>

#include "base/error.hpp"

namespace overlapsim {
namespace {

constexpr int few_channels = 32;

}  // namespace

Messages::Messages(Context& context, Network& network, Progress& progress)
    : context_(context),
      network_(network),
      progress_(progress),
      receipts_(context),
      do_masters_copy_(progress.needs_calls() && context.setup.platform.mpi.receiver_copies &&
                       needs_calls(context.setup.platform.mpi.progress_of(true))) {
  const std::size_t channels = context.plan.exchange_channels;
  if (channels <= few_channels) by_channel_.resize(channels * context.folding.size());
}

bool Messages::has_wildcards(Representative who) const {
  return context_.plan.programs[context_.setup.graph.program_index(context_.folding.rank(who))].has_wildcards;
}

/// Without wildcards, a mailbox holds only what fits.
bool Messages::fits(const Call& send, const Call& receive) const {
  if (!context_.task(receive).is<Receive>() || !has_wildcards(receive.who)) return true;
  const auto wanted = context_.own_action<Receive>(receive);
  return (wanted.from == none || wanted.from == context_.folding.rank(send.who)) &&
         (wanted.tag == any_tag || wanted.tag == context_.own_action<Send>(send).tag);
}

int Messages::take_partner(Queue& queue, const Call& call, bool is_send) {
  for (int id = queue.first, before = none; id != none; before = id, id = messages_[id].next) {
    if (!(is_send ? fits(call, messages_[id].receive) : fits(messages_[id].send, call))) continue;
    (before == none ? queue.first : messages_[before].next) = messages_[id].next;
    if (queue.last == id) queue.last = before;
    return id;
  }
  return none;
}

Messages::Address Messages::address_of(const Call& call, Representative receiver) const {
  const Plan::Entry& entry = context_.plan.entries[call.task];
  const auto box = static_cast<int>(receiver);
  if (entry.channel != none) return {box, none, entry.channel};
  if (has_wildcards(receiver)) return {box, none, any_tag};
  if (entry.task->is<Receive>()) {
    const auto receive = context_.own_action<Receive>(call);
    return {box, receive.from, receive.tag};
  }
  const auto send = context_.own_action<Send>(call);
  return {box, context_.folding.rank_seen_from(send.to, context_.folding.rank(call.who)), send.tag};
}

/// Sources below `none` stand for the channels of collectives. A step takes 30 bits of the tag, a slot 7 and a
/// round 27.
Messages::Address Messages::address_of(const RoundPost& post, Representative receiver) const {
  const Tag tag = static_cast<Tag>(post.call.step) << 34U | static_cast<Tag>(post.stage->slot) << 27U |
                  static_cast<Tag>(post.round);
  return {static_cast<int>(receiver), none - 1 - context_.plan.entries[post.call.task].channel, tag};
}

int Messages::meet(Mailbox& box, const Call& call, bool is_send) {
  int id = take_partner(is_send ? box.receives : box.sends, call, is_send);
  if (id != none) return id;
  id = messages_.take();
  Message& message = messages_[id];
  message.send = message.receive = {};
  message.next = none;
  message.has_arrived = false;
  Queue& queue = is_send ? box.sends : box.receives;
  (queue.last == none ? queue.first : messages_[queue.last].next) = id;
  return queue.last = id;
}

int Messages::meet(const Address& address, const Call& call, bool is_send) {
  const auto entry = by_address_.try_emplace(address).first;
  const int id = meet(entry.value(), call, is_send);
  if (entry->second.sends.first == none && entry->second.receives.first == none) by_address_.erase(entry);
  return id;
}

int Messages::meet(const Call& call, bool is_send, Representative receiver) {
  const Plan& plan = context_.plan;
  const int channel = plan.entries[call.task].channel;
  if (channel == none || by_channel_.empty()) return meet(address_of(call, receiver), call, is_send);
  return meet(by_channel_[index_of(receiver) * plan.exchange_channels + channel], call, is_send);
}

void Messages::post_send(const Call& call, int destination) {
  const Task& task = context_.task(call);
  if (destination == none || (destination == context_.folding.rank(call.who) && task.is<Exchange>())) {
    context_.complete(call, call.cause);
    return;
  }
  const int id = meet(call, true, context_.folding.representative_of(destination));
  messages_[id].send_mark = progress_.on_post(call.who);
  messages_[id].stage = nullptr;
  send(id, call, destination, task.sent_bytes(context_.folding.rank(call.who)));
}

void Messages::post_send(const RoundPost& post, int index, int destination, double bytes) {
  const int id = meet(address_of(post, context_.folding.representative_of(destination)), post.call, true);
  Message& message = messages_[id];
  message.send_mark = post.needs_call ? std::optional(progress_.last_mark(post.call.who)) : std::nullopt;
  message.stage = post.stage;
  message.round = post.round;
  message.index = index;
  send(id, post.call, destination, bytes);
}

void Messages::send(int id, const Call& call, int destination, double bytes) {
  const bool is_to_self = destination == context_.folding.rank(call.who);
  Message& message = messages_[id];
  message.send = call;
  message.bytes = bytes;
  message.post_number = ++posts_;
  message.destination = destination;
  message.is_within_node = context_.node(call.who) == context_.setup.node_of(destination);
  const auto* named = context_.task(call).if_is<Send>();
  message.is_eager = is_to_self || (named != nullptr && named->is_buffered) || context_.is_free(call) ||
                     context_.setup.platform.mpi.is_eager(bytes, message.is_within_node);
  message.has_arrived = is_to_self;
  if (message.is_eager) context_.complete(call, call.cause);
  if (message.is_eager && !is_to_self) leave(id, call.cause);
  if (message.receive.who != Representative::nobody) on_match(id, call.cause);
}

void Messages::post_receive(const RoundPost& post) {
  const int id = meet(address_of(post, post.call.who), post.call, false);
  Message& message = messages_[id];
  message.receive = post.call;
  message.receive_mark = post.needs_call ? std::optional(progress_.last_mark(post.call.who)) : std::nullopt;
  if (message.send.who != Representative::nobody) on_match(id, post.call.cause);
}

void Messages::post_receive(const Call& call) {
  if (const auto* exchange = context_.task(call).if_is<Exchange>()) {
    const int rank = context_.folding.rank(call.who);
    const int source = exchange->source(context_.setup.graph.ranks, rank);
    if (source == none || source == rank) {
      context_.complete(call, call.cause);
      return;
    }
  }
  const int id = meet(call, false, call.who);
  Message& message = messages_[id];
  message.receive = call;
  message.receive_mark = progress_.on_post(call.who);
  if (message.send.who != Representative::nobody) on_match(id, call.cause);
}

void Messages::on_match(int id, int cause) {
  const Message& message = messages_[id];
  const Task& send = context_.task(message.send);
  const Task& receive = context_.task(message.receive);
  const double room = receive.is<Receive>() ? context_.own_action<Receive>(message.receive).bytes : unlimited;
  if (room < message.bytes) {
    const std::vector<std::string>& names = context_.setup.graph.names;
    refuse(
        R"(task "{}" on rank {} has room for {:.0f} B, but "{}" on rank {} sends it {:.0f} B: give both the same bytes)",
        printable(names[receive.name]), context_.folding.rank(message.receive.who), room, printable(names[send.name]),
        context_.folding.rank(message.send.who), message.bytes);
  }
  if (message.has_arrived) return deliver(id, cause);
  if (!message.is_eager) hold_for_calls(id, cause);
}

void Messages::hold_for_calls(int id, int cause) {
  const Message& message = messages_[id];
  const ProgressMode mode =
      progress_.needs_calls() ? context_.setup.platform.mpi.progress_of(message.is_within_node) : ProgressMode::async;
  const bool needs_sender = message.send_mark && mode == ProgressMode::on_call;
  const bool needs_receiver = message.receive_mark && needs_calls(mode);
  if (!needs_sender && !needs_receiver) return leave(id, cause);
  const int transfer = progress_.hold(token(Signal::message_leaves, id), cause);
  if (needs_sender) progress_.await_call(transfer, message.send.who, message.send_mark.value_or(0));
  if (needs_receiver) progress_.await_call(transfer, message.receive.who, message.receive_mark.value_or(0));
}

void Messages::deliver(int id, int cause) {
  const Message& message = messages_[id];
  const auto is_eager = [&] { return context_.setup.platform.mpi.is_eager(message.bytes, message.is_within_node); };
  receipts_.add(message.receive, cause, context_.overhead(message.is_eager ? message.send : message.receive, is_eager));
  messages_.give_back(id);
}

void Messages::leave(int id, int cause) {
  Message& message = messages_[id];
  message.send.cause = cause;
  message.is_moving = true;
  message.left_at = context_.now();
  if (context_.setup.has_free_network) return context_.kernel.start_timer(0, token(Signal::message_arrives, id));
  message.route = network_.open_route({context_.node(message.send.who), context_.setup.node_of(message.destination)},
                                      buffer_of(message));
  network_.count(network_.footprint_of(message.route), message.bytes);
  context_.note_size(message.send, message.bytes);
  if (nic_of(message) == none) return set_off(id);
  nics_.join(message.send.who, nic_of(message), message.post_number, id);
}

/// An eager message leaves before its receive is known, so its sender's buffer stands for both.
Buffer Messages::buffer_of(const Message& message) const {
  const Task& send = context_.task(message.send);
  if (message.is_eager || send.has_gpu_buffer == context_.task(message.receive).has_gpu_buffer)
    return network_.footprints().buffer_of(send);
  // Between a GPU and the host, only a NIC that reads the GPU's memory avoids their link.
  return context_.setup.platform.mpi.gpu_aware && !message.is_within_node ? Buffer::gpu : Buffer::staged;
}

int Messages::nic_of(const Message& message) const {
  const auto* send = context_.task(message.send).if_is<Send>();
  return send == nullptr || context_.setup.has_free_network ? none : send->nic;
}

void Messages::serve_nics() {
  nics_.serve([this](int id) { set_off(id); });
}

/// The faces of halos count, and the rounds of other collectives do not.
bool Messages::counts_crowding(const Message& message) const {
  return context_.counts_crowding && (message.stage == nullptr || context_.task(message.send).is_among_neighbours());
}

/// A message that waited for its NIC has spent that time on its latency, so only bytes follow one another.
void Messages::set_off(int id) {
  Message& message = messages_[id];
  const double bytes = message.bytes;
  const double latency =
      network_.latency(network_.footprint_of(message.route), bytes) * context_.slowdown(message.send);
  const double spent = std::min(latency, context_.now() - message.left_at);
  message.left_at = context_.now() - spent;
  if (counts_crowding(message)) {
    message.due_at =
        message.left_at + latency +
        network_.mean_transfer(network_.footprint_of(message.route), bytes) * context_.slowdown(message.send);
  }
  if (bytes == 0) network_.close_route(std::exchange(message.route, none));
  if (latency == spent && bytes > 0 && copier_of(id) == Representative::nobody) return move(id);
  context_.kernel.start_timer(latency - spent, token(bytes > 0 ? Signal::message_moves : Signal::message_arrives, id));
}

Representative Messages::copier_of(int id) const {
  const Message& message = messages_[id];
  return do_masters_copy_ && message.is_within_node && message.bytes > 0 && is_between_pairs(message.stage) &&
                 !context_.task(message.send).has_gpu_buffer
             ? context_.folding.representative_of(message.destination)
             : Representative::nobody;
}

void Messages::move(int id) {
  Message& message = messages_[id];
  message.route =
      network_.start_message(message.route, {message.send, message.stage, message.destination, message.bytes},
                             token(Signal::message_arrives, id));
}

void Messages::trace(const Message& message) {
  const Call& send = message.send;
  const Transfer transfer{&context_.task(send), message.bytes, message.left_at, context_.now()};
  if (send.member == none) return context_.recorder.add_message(send.who, transfer, context_.setup.graph.ranks);
  context_.recorder.add_round(send.who, transfer, *context_.plan.entries[send.task].collective, message.stage,
                              message.round, message.index);
}

Call Messages::arrive(int id) {
  Message& message = messages_[id];
  if (message.route != none) network_.end_message(std::exchange(message.route, none));
  if (context_.traces(message.send)) trace(message);
  if (counts_crowding(message)) context_.tally.parts.crowded += context_.now() - message.due_at;
  const int event = context_.note_event(message.send);
  if (nic_of(message) != none) nics_.release(message.send.who, nic_of(message));
  message.is_moving = false;
  message.has_arrived = true;
  if (!message.is_eager) context_.complete(message.send, event);
  if (message.receive.who != Representative::nobody) deliver(id, event);
  return message.send;
}

int Messages::oldest_moving_step() const {
  int oldest = context_.setup.graph.steps;
  for (const Message& message : messages_.all()) {
    if (message.is_moving) oldest = std::min(oldest, message.send.step);
  }
  return oldest;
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
    return std::tie(one.who, one.step, one.task) < std::tie(other.who, other.step, other.task);
  });
  return calls;
}

}  // namespace overlapsim
