#pragma once

#include <tsl/robin_map.h>

#include <optional>
#include <tuple>
#include <vector>

#include "replay/hardware/network.hpp"
#include "replay/mpi/nic_queues.hpp"
#include "replay/mpi/progress.hpp"
#include "replay/mpi/receipts.hpp"

namespace overlapsim {

/// A send or a receive in a round of a collective. Any send of the round fits any of its receives, which a member
/// posts all at once.
struct RoundPost {
  Call call;
  const Stage* stage = nullptr;
  int round = 0;
  bool needs_call = false;  ///< For a rendezvous, after the match.
};

/// The sends and the receives that wait for partners, as lists of messages.
struct Mailbox {
  struct Queue {
    int first = none;
    int last = none;
  };

  Queue sends;
  Queue receives;
};

/// Point-to-point messages: matched in order as in MPI, then eager or by rendezvous.
class Messages {
 public:
  Messages(Context& context, Network& network, Progress& progress);

  void post_send(const Call& call, int destination);
  void post_receive(const Call& call);
  /// `index` is its place among the member's sends of that round.
  void post_send(const RoundPost& post, int index, int destination, double bytes);
  void post_receive(const RoundPost& post);

  void leave(int id, int cause);
  /// At the end of an instant, sets off the messages whose NICs are free.
  void serve_nics();
  void prefetch(int id) const {
    __builtin_prefetch(&messages_[id].send);
    __builtin_prefetch(&messages_[id].left_at);
  }
  void move(int id);
  /// The rank whose master is busy while the message moves; nobody's for most.
  Representative copier_of(int id) const;
  /// Returns the send.
  Call arrive(int id);

  Receipts& receipts() { return receipts_; }

  int open_count() const { return messages_.in_use() + receipts_.waiting_count(); }
  /// The earliest step with a message that has left and not arrived; past the last if there is none.
  int oldest_moving_step() const;
  /// The sends and receives that found no partner.
  std::vector<Call> unmatched() const;

 private:
  /// Two lines of the cache.
  struct alignas(64) Message {
    Call send;
    Call receive;
    int next = none;
    int route = none;
    double bytes = 0;
    bool is_eager = false;
    bool is_within_node = false;
    bool is_moving = false;
    bool has_arrived = false;
    int destination = 0;
    std::optional<std::uint32_t> send_mark;  ///< Absent where a rendezvous needs no call from that side.
    std::optional<std::uint32_t> receive_mark;
    const Stage* stage = nullptr;  ///< With `round` and `index`, where it stands in a collective.
    int round = 0;
    int index = 0;
    std::uint64_t post_number = 0;
    double left_at = 0;
    double due_at = 0;  ///< When it would arrive if it were alone, where `counts_crowding`.
  };
  using Queue = Mailbox::Queue;
  using Address = std::tuple<int, int, Tag>;  ///< Receiver, source, tag.
  struct AddressHash {
    std::size_t operator()(const Address& address) const {
      const auto [receiver, source, tag] = address;
      const MixedHash mix;
      return mix(static_cast<std::int64_t>(mix(joint_key(receiver, source)) + tag));
    }
  };

  /// Takes the first partner out of the mailbox, or leaves a new message there.
  int meet(Mailbox& box, const Call& call, bool is_send);
  int meet(const Address& address, const Call& call, bool is_send);
  int meet(const Call& call, bool is_send, Representative receiver);
  Address address_of(const RoundPost& post, Representative receiver) const;
  void send(int id, const Call& call, int destination, double bytes);
  void trace(const Message& message);
  Address address_of(const Call& call, Representative receiver) const;
  bool has_wildcards(Representative who) const;
  bool fits(const Call& send, const Call& receive) const;
  int take_partner(Queue& queue, const Call& call, bool is_send);
  Buffer buffer_of(const Message& message) const;
  int nic_of(const Message& message) const;
  bool counts_crowding(const Message& message) const;
  void set_off(int id);
  void on_match(int id, int cause);
  void hold_for_calls(int id, int cause);
  void deliver(int id, int cause);

  Context& context_;
  Network& network_;
  Progress& progress_;
  Pool<Message> messages_;
  NicQueues nics_;
  Receipts receipts_;
  bool do_masters_copy_;
  std::uint64_t posts_ = 0;
  std::vector<Mailbox> by_channel_;  ///< For exchanges, while they have few channels.
  tsl::robin_map<Address, Mailbox, AddressHash> by_address_;
};

}  // namespace overlapsim
