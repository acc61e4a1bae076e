#include "replay/hardware/network.hpp"

#include <algorithm>

namespace overlapsim {

namespace {

constexpr std::ptrdiff_t few_uses = 8;

/// Among more nodes than these, a round of all pairs crowds its links so much that other traffic between the same nodes
/// may count again. That changes a link's loss by less than a fifteenth.
constexpr std::size_t most_listed_nodes = 16;

}  // namespace

Network::Network(Context& context, Resources& resources)
    : context_(context),
      resources_(resources),
      platform_(context.setup.platform),
      yields_(context, resources),
      may_share_pairs_(context.setup.job.ranks_per_node > 1 || has_requests(context.setup.graph)) {}

void Network::add_use(int resource, double weight) {
  if (resource == none || weight == 0) return;
  Footprint::Uses& uses = footprint_->uses;
  // The first few are searched, which spares a single message the cache misses of the index.
  const auto few_end = uses.begin() + std::min(std::ssize(uses), few_uses);
  auto found = std::find_if(uses.begin(), few_end, [&](const Use& use) { return use.resource == resource; });
  if (found == few_end && std::ssize(uses) >= few_uses) {
    place_.resize(resources_.count());
    int& place = place_[resource];
    if (place >= std::ssize(uses) || uses[place].resource != resource) place = std::ssize(uses);
    found = uses.begin() + place;
  }
  if (found == uses.end()) {
    uses.push_back({resource, weight});
  } else {
    found->weight += weight;
  }
}

void Network::add(Link link, double messages) {
  const Use use = resources_.of_link(link);
  add_use(use.resource, use.weight * messages);
  const LinkKind& kind = context_.setup.topology().kinds()[link.kind];
  // A hop between pools is one out and one in, and a single message can take many of their links.
  footprint_->crossings += kind.neighbours > 0 ? messages / 2 : messages;
  if (kind.neighbours == 0) footprint_->slowest_link = std::min(footprint_->slowest_link, kind.bandwidth);
}

void Network::aim(Link pool, int node, double messages) {
  const int span = context_.setup.topology().kinds()[pool.kind].span;
  footprint_->headings.push_back({resources_.of_link(pool).resource, pool.kind,
                                  node == none ? none : context_.folding.seen_from(pool.node, node) / span, messages});
}

void Network::add_turns(int node, double sent, double received) {
  if (platform_.network.message_gap == 0) return;
  if (sent > 0) footprint_->turns.push_back({resources_.of_node(NodePart::send_turns, node), sent});
  if (received > 0) footprint_->turns.push_back({resources_.of_node(NodePart::receive_turns, node), received});
}

void Network::add_ends(int node, double sent, double received, double within) {
  if (sent > 0) add_use(resources_.of_node(NodePart::port_out, node), sent);
  if (received > 0) add_use(resources_.of_node(NodePart::port_in, node), received);
  if (within > 0) add_use(resources_.of_node(NodePart::in_node_copies, node), within);
  if (platform_.mpi.memory_traffic > 0) {
    add_use(resources_.of_node(NodePart::memory, node), platform_.mpi.memory_traffic * (sent + received + 2 * within));
  }
  footprint_->shares += sent + within;
}

void Network::add_bundle(Footprint& footprint, const Bundle& bundle) {
  footprint_ = &footprint;
  footprint.messages += bundle.messages;
  const auto [from, to] = bundle.nodes;
  if (from == to) {
    footprint.in_node += bundle.messages;
    add_ends(from, 0, 0, bundle.shares);
    return;
  }
  const double earlier_crossings = std::exchange(footprint.crossings, 0);
  const int hops = context_.setup.topology().route(from, to, bundle.shares, *this);
  footprint.crossings = earlier_crossings + footprint.crossings / bundle.shares * bundle.messages;
  footprint.hops += hops * bundle.messages;
  footprint.most_hops = std::max(footprint.most_hops, hops);
  footprint.first_links = std::ssize(footprint.uses);
  add_ends(from, bundle.shares, 0, 0);
  add_ends(to, 0, bundle.shares, 0);
  add_turns(from, bundle.messages, 0);
  add_turns(to, 0, bundle.messages);
}

void Network::add_all_pairs(Footprint& footprint, std::span<const Endpoint> from, std::span<const Endpoint> to) {
  footprint_ = &footprint;
  if (to.size() > 1) footprint.most_hops = context_.setup.topology().route_all(from, to, *this);
  const double senders = total_ranks(from);
  const double receivers = total_ranks(to);
  for (const Endpoint& here : to) {
    const double sending = ranks_on(from, here.node);
    const double sent = sending * (receivers - here.ranks);
    const double received = here.ranks * (senders - sending);
    add_ends(here.node, sent, received, sending * (here.ranks - 1));
    add_turns(here.node, sent, received);
    footprint.in_node += sending * (here.ranks - 1);
  }
  footprint.messages = footprint.shares;
  footprint.hops = (footprint.messages - footprint.in_node) * footprint.most_hops;
}

void Network::add_sender(Footprint& footprint, int rank, double shares, const Task& task) {
  footprint_ = &footprint;
  add_use(resources_.of_rank(RankPart::out, rank), shares);
  const auto* collective = task.if_is<Collective>();
  if (collective != nullptr && collective->op == CollectiveOp::alltoall)
    add_use(resources_.of_rank(RankPart::alltoall, rank), shares);
}

void Network::add_receiver(Footprint& footprint, int rank, double shares) {
  footprint_ = &footprint;
  add_use(resources_.of_rank(RankPart::in, rank), shares);
}

Streams Network::streams(std::vector<NodePair> pairs) {
  if (platform_.network.crowding_loss == 0) return {};
  std::erase_if(pairs, [](NodePair pair) { return pair.is_one_node(); });
  for (NodePair& pair : pairs)
    pair = {context_.folding.first_like(pair.from), context_.folding.seen_from(pair.from, pair.to)};
  std::sort(pairs.begin(), pairs.end());
  pairs.erase(std::unique(pairs.begin(), pairs.end()), pairs.end());
  if (may_share_pairs_) return {.pairs = {pairs.begin(), pairs.end()}};
  Footprint links;
  footprint_ = &links;
  for (const auto& [from, to] : pairs) context_.setup.topology().route(from, to, 1, *this);
  footprint_ = nullptr;
  return {.by_link = {links.uses.begin(), links.uses.end()}};
}

Streams Network::streams(std::vector<Endpoint> from, std::vector<Endpoint> to) {
  if (platform_.network.crowding_loss == 0) return {};
  if (to.size() <= most_listed_nodes) {
    std::vector<NodePair> pairs;
    for (const Endpoint& sender : from) {
      for (const Endpoint& receiver : to) pairs.push_back({sender.node, receiver.node});
    }
    return streams(std::move(pairs));
  }
  for (Endpoint& endpoint : from) endpoint.ranks = 1;
  for (Endpoint& endpoint : to) endpoint.ranks = 1;
  Footprint links;
  footprint_ = &links;
  context_.setup.topology().route_all(from, to, *this);
  footprint_ = nullptr;
  return {.by_link = {links.uses.begin(), links.uses.end()}};
}

void Network::occupy(const Footprint& message, NodePair nodes, int sign) {
  yields_.crowd(nodes, std::span(message.uses.data(), message.first_links), sign);
  if (!message.headings.empty()) yields_.steer(message.headings, sign);
}

void Network::occupy(const Footprint& round, const Streams& streams, int sign) {
  yields_.crowd(streams, sign);
  yields_.steer(round.headings, sign);
}

void Network::count(const Footprint& footprint, double bytes, int times) {
  Tally& tally = context_.tally;
  tally.messages += footprint.messages * times;
  tally.bytes += footprint.shares * bytes * times;
  tally.crossings += footprint.crossings * times;
}

/// All but the first and the last hop of a message are between switches. There it queues behind other jobs' traffic, as
/// in an M/M/1 queue.
double Network::route_latency(double hops, double messages) const {
  const double load = context_.setup.placement.tenancy.background_load;
  return hops * platform_.network.hop_latency +
         std::max(0.0, hops - 2 * messages) * platform_.network.queue_latency * load / (1 - load);
}

double Network::latency(const Footprint& footprint, double bytes) const {
  const MpiSpec& mpi = platform_.mpi;
  const double within = footprint.in_node > 0 ? mpi.node_latency : 0;
  if (footprint.most_hops == none) return within;
  return std::max(within, mpi.latency + mpi.range_of(bytes).extra_latency + route_latency(footprint.most_hops, 1));
}

double Network::mean_latency(const Footprint& footprint, double bytes) const {
  const MpiSpec& mpi = platform_.mpi;
  const double between = (footprint.messages - footprint.in_node) * (mpi.latency + mpi.range_of(bytes).extra_latency);
  return (footprint.in_node * mpi.node_latency + between +
          route_latency(footprint.hops, footprint.messages - footprint.in_node)) /
         footprint.messages;
}

double Network::top_rate(const Footprint& footprint, double bytes) const {
  const MpiSpec& mpi = platform_.mpi;
  return std::min(footprint.slowest_link * mpi.range_of(bytes).link_share,
                  footprint.in_node > 0 ? mpi.copy_bandwidth : unlimited);
}

/// In an all-to-all each message goes to another rank, so it finds its connection cached as often as those fit.
Effort Network::effort_of(const Call& call, const Stage* stage) const {
  const NetworkSpec& network = platform_.network;
  Effort effort{network.message_gap, context_.slowdown(call)};
  const auto* collective = context_.task(call).if_is<Collective>();
  if (collective == nullptr || collective->op != CollectiveOp::alltoall || stage->is_ring) return effort;
  const double connections = stage->sends * context_.setup.job.ranks_per_node;
  effort.gap += network.connection_miss * std::max(0.0, 1 - network.cached_connections / connections);
  return effort;
}

void Network::start_flow(const Footprint& footprint, double bytes, double bound, Token token, Effort effort,
                         int times) {
  const double load = bytes * times * effort.slowdown;
  for (const Use& use : footprint.uses) context_.tally.carried[use.resource] += use.weight * load;
  std::span<const Use> uses(footprint.uses.data(), footprint.uses.size());
  // A message that is longer on a link than the gap never waits for its turn.
  if (!footprint.turns.empty() && bytes < effort.gap * platform_.network.link_bandwidth * platform_.network.nics) {
    with_turns_.assign(uses.begin(), uses.end());
    for (const Use& turn : footprint.turns)
      with_turns_.push_back({turn.resource, turn.weight * (effort.gap / platform_.network.message_gap) / bytes});
    uses = with_turns_;
  }
  if (uses.empty()) {
    context_.kernel.start_timer(load / bound, token);
  } else {
    context_.kernel.start_flow(uses, load, bound, token);
  }
}

}  // namespace overlapsim
