#include "replay/hardware/footprints.hpp"

#include <algorithm>

namespace overlapsim {
namespace {

constexpr std::ptrdiff_t few_uses = 8;

/// A round in which the mean node sends to more nodes than these crowds its links so much that other traffic between
/// the same nodes may count again. That changes a link's loss by less than a fifteenth.
constexpr std::size_t most_listed_partners = 15;

}  // namespace

Footprints::Footprints(Context& context, Resources& resources)
    : context_(context),
      resources_(resources),
      platform_(context.setup.platform),
      limits_ranks_(std::min(platform_.mpi.rank_bandwidth, platform_.mpi.alltoall_bandwidth) != unlimited),
      may_share_pairs_(context.setup.job.ranks_per_node > 1 || has_requests(context.setup.graph)),
      leaf_span_(context.setup.topology().leaf_span()) {}

void Footprints::add_use(int resource, double weight) {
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

void Footprints::add(Link link, double messages) {
  const LinkKind& kind = context_.setup.topology().kinds()[link.kind];
  if (!kind.is_fat_pipe && (!skips_node_links_ || link.kind > node_down)) {
    const Use use = resources_.of_link(link);
    add_use(use.resource, use.weight * messages);
  }
  // A hop between pools is one out and one in, and a single message can take many of their links.
  footprint_->crossings += kind.neighbours > 0 ? messages / 2 : messages;
  if (kind.neighbours == 0) footprint_->slowest_link = std::min(footprint_->slowest_link, kind.bandwidth);
}

void Footprints::aim(Link pool, int node, double messages) {
  const int span = context_.setup.topology().kinds()[pool.kind].span;
  footprint_->headings.push_back({resources_.of_link(pool).resource, pool.kind,
                                  node == none ? none : context_.folding.seen_from(pool.node, node) / span, messages});
}

void Footprints::add_turns(int node, double sent, double received) {
  if (platform_.network.message_gap == 0) return;
  if (sent > 0) footprint_->turns.push_back({resources_.of_node(NodePart::send_turns, node), sent});
  if (received > 0) footprint_->turns.push_back({resources_.of_node(NodePart::receive_turns, node), received});
}

void Footprints::add_ends(int node, double sent, double received, double within) {
  if (sent > 0) add_use(resources_.of_node(NodePart::port_out, node), sent);
  if (received > 0) add_use(resources_.of_node(NodePart::port_in, node), received);
  footprint_->shares += sent + within;
  if (footprint_->buffer == Buffer::gpu) return;
  if (within > 0) add_use(resources_.of_node(NodePart::in_node_copies, node), within);
  if (platform_.mpi.memory_traffic > 0) {
    add_use(resources_.of_node(NodePart::memory, node), platform_.mpi.memory_traffic * (sent + received + 2 * within));
  }
}

void Footprints::route(const Bundle& bundle) {
  Footprint& footprint = *footprint_;
  const double earlier_crossings = std::exchange(footprint.crossings, 0);
  const double hops = context_.setup.topology().route(bundle.nodes.from, bundle.nodes.to, bundle.shares, *this);
  footprint.crossings = earlier_crossings + footprint.crossings / bundle.shares * bundle.messages;
  footprint.hops += hops * bundle.messages;
  footprint.most_hops = std::max(footprint.most_hops, hops);
}

/// The counts stay those of one message: the mean of its copies.
void Footprints::route_copies(NodePair nodes, Slice slice) {
  int copies = 1;
  skips_node_links_ = true;
  for (int offset = slice.nodes; nodes.from + offset < slice.all_nodes; offset += slice.nodes, ++copies)
    route({{nodes.from + offset, (nodes.to + offset) % slice.all_nodes}, 1, 1});
  skips_node_links_ = false;
  footprint_->crossings /= copies;
  footprint_->hops /= copies;
}

void Footprints::add_message(Footprint& footprint, NodePair nodes) {
  footprint_ = &footprint;
  footprint.messages = 1;
  if (nodes.is_one_node()) {
    footprint.in_node = 1;
    return add_ends(nodes.from, 0, 0, 1);
  }
  route({nodes, 1, 1});
  if (const auto& slice = context_.folding.slice()) route_copies(nodes, *slice);
  footprint.first_links = std::ssize(footprint.uses);
  add_ends(nodes.from, 1, 0, 0);
  add_ends(nodes.to, 0, 1, 0);
  add_turns(nodes.from, 1, 0);
  add_turns(nodes.to, 0, 1);
}

void Footprints::add_bundle(Footprint& footprint, const Bundle& bundle) {
  footprint_ = &footprint;
  footprint.messages += bundle.messages;
  const auto [from, to] = bundle.nodes;
  if (from == to) {
    footprint.in_node += bundle.messages;
    return add_ends(from, 0, 0, bundle.shares);
  }
  NodeSums& sender = by_node_[from];
  sender.sent_messages += bundle.messages;
  sender.sent += bundle.shares;
  NodeSums& receiver = by_node_[to];
  receiver.received_messages += bundle.messages;
  receiver.received += bundle.shares;
  if (from < sending_leaf_ || from >= sending_leaf_ + leaf_span_) {
    route_from_leaf();
    sending_leaf_ = from - from % leaf_span_;
  }
  Bundle& sum = from_leaf_[to / leaf_span_];
  sum = {bundle.nodes, sum.messages + bundle.messages, sum.shares + bundle.shares};
}

void Footprints::route_from_leaf() {
  skips_node_links_ = leaf_span_ > 1;
  for (const auto& entry : from_leaf_.entries()) route(entry.value);
  skips_node_links_ = false;
  from_leaf_.clear();
}

void Footprints::add_node_links() {
  for (const auto& [node, sums] : by_node_.entries()) {
    for (const auto& [kind, shares] : {std::pair(node_up, sums.sent), std::pair(node_down, sums.received)}) {
      if (shares == 0) continue;
      const Use use = resources_.of_link({kind, node});
      add_use(use.resource, use.weight * shares);
    }
  }
}

void Footprints::end_bundles(Footprint& footprint) {
  footprint_ = &footprint;
  route_from_leaf();
  if (leaf_span_ > 1) add_node_links();
  for (const auto& [node, sums] : by_node_.entries()) {
    add_ends(node, sums.sent, sums.received, 0);
    add_turns(node, sums.sent_messages, sums.received_messages);
  }
  by_node_.clear();
}

void Footprints::add_all_pairs(Footprint& footprint, std::span<const Endpoint> from, std::span<const Endpoint> to) {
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

void Footprints::add_sender(Footprint& footprint, int rank, double shares, const Task& task) {
  footprint_ = &footprint;
  add_use(resources_.of_rank(RankPart::out, rank), shares);
  const auto* collective = task.if_is<Collective>();
  if (collective != nullptr && collective->op == CollectiveOp::alltoall)
    add_use(resources_.of_rank(RankPart::alltoall, rank), shares);
}

void Footprints::add_receiver(Footprint& footprint, int rank, double shares) {
  footprint_ = &footprint;
  add_use(resources_.of_rank(RankPart::in, rank), shares);
}

void Footprints::add_gpu_end(Footprint& footprint, int rank, bool sends, double within, double beyond) {
  footprint_ = &footprint;
  if (footprint.buffer == Buffer::gpu)
    add_use(resources_.of_gpu(sends ? GpuPart::link_out : GpuPart::link_in, rank), within);
  if (footprint.buffer == Buffer::staged)
    add_use(resources_.of_gpu(sends ? GpuPart::to_host : GpuPart::from_host, rank), within + beyond);
}

void Footprints::add_copier(Footprint& footprint, int rank, double bytes) {
  footprint_ = &footprint;
  add_use(resources_.of_rank(RankPart::copies, rank),
          platform_.mpi.copy_seconds(bytes) * platform_.mpi.copy_bandwidth / bytes);
}

Streams Footprints::streams(std::vector<NodePair> pairs) {
  if (platform_.network.crowding_loss == 0) return {};
  std::erase_if(pairs, [](NodePair pair) { return pair.is_one_node(); });
  for (NodePair& pair : pairs)
    pair = {context_.folding.first_like(pair.from), context_.folding.seen_from(pair.from, pair.to)};
  std::sort(pairs.begin(), pairs.end());
  pairs.erase(std::unique(pairs.begin(), pairs.end()), pairs.end());
  std::size_t senders = 0;
  for (std::size_t index = 0; index < pairs.size(); ++index)
    senders += index == 0 || pairs[index].from != pairs[index - 1].from ? 1 : 0;
  if (may_share_pairs_ && pairs.size() <= most_listed_partners * senders)
    return {.pairs = {pairs.begin(), pairs.end()}};
  Footprint links;
  for (const NodePair nodes : pairs) add_bundle(links, {nodes, 1, 1});
  route_from_leaf();
  if (leaf_span_ > 1) add_node_links();
  by_node_.clear();
  footprint_ = nullptr;
  return {.by_link = {links.uses.begin(), links.uses.end()}};
}

Streams Footprints::streams(std::vector<Endpoint> from, std::vector<Endpoint> to) {
  if (platform_.network.crowding_loss == 0) return {};
  if (to.size() <= most_listed_partners + 1) {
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

}  // namespace overlapsim
