#include "replay/hardware/network.hpp"

#include <algorithm>

namespace overlapsim {

namespace {

constexpr std::ptrdiff_t few_uses = 8;

}  // namespace

Network::Network(Context& context, Resources& resources)
    : context_(context), resources_(resources), platform_(context.setup.platform) {}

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
  footprint_->crossings += messages;
  footprint_->slowest_link = std::min(footprint_->slowest_link, context_.setup.topology().kinds()[link.kind].bandwidth);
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
  if (bundle.from_node == bundle.to_node) {
    footprint.in_node += bundle.messages;
    add_ends(bundle.from_node, 0, 0, bundle.shares);
    return;
  }
  const double earlier_crossings = std::exchange(footprint.crossings, 0);
  const int hops = context_.setup.topology().route(bundle.from_node, bundle.to_node, bundle.shares, *this);
  footprint.crossings = earlier_crossings + footprint.crossings / bundle.shares * bundle.messages;
  footprint.hops += hops * bundle.messages;
  footprint.most_hops = std::max(footprint.most_hops, hops);
  footprint.first_links = std::ssize(footprint.uses);
  add_ends(bundle.from_node, bundle.shares, 0, 0);
  add_ends(bundle.to_node, 0, bundle.shares, 0);
}

void Network::add_all_pairs(Footprint& footprint, std::span<const Endpoint> from, std::span<const Endpoint> to) {
  footprint_ = &footprint;
  if (to.size() > 1) footprint.most_hops = context_.setup.topology().route_all(from, to, *this);
  const double senders = total_ranks(from);
  const double receivers = total_ranks(to);
  for (const Endpoint& here : to) {
    const double sending = ranks_on(from, here.node);
    add_ends(here.node, sending * (receivers - here.ranks), here.ranks * (senders - sending),
             sending * (here.ranks - 1));
    footprint.in_node += sending * (here.ranks - 1);
  }
  footprint.messages = footprint.shares;
  footprint.hops = (footprint.messages - footprint.in_node) * footprint.most_hops;
}

std::vector<Use> Network::streams(std::vector<std::pair<int, int>> node_pairs) {
  if (platform_.network.crowding_loss == 0) return {};
  std::sort(node_pairs.begin(), node_pairs.end());
  node_pairs.erase(std::unique(node_pairs.begin(), node_pairs.end()), node_pairs.end());
  Footprint links;
  footprint_ = &links;
  for (const auto& [from, to] : node_pairs) {
    if (from != to) context_.setup.topology().route(from, to, 1, *this);
  }
  footprint_ = nullptr;
  return {links.uses.begin(), links.uses.end()};
}

std::vector<Use> Network::streams(std::vector<Endpoint> from, std::vector<Endpoint> to) {
  if (platform_.network.crowding_loss == 0 || to.size() == 1) return {};
  for (Endpoint& endpoint : from) endpoint.ranks = 1;
  for (Endpoint& endpoint : to) endpoint.ranks = 1;
  Footprint links;
  footprint_ = &links;
  context_.setup.topology().route_all(from, to, *this);
  footprint_ = nullptr;
  return {links.uses.begin(), links.uses.end()};
}

void Network::crowd(std::span<const Use> streams, int sign) {
  if (!streams.empty()) crowds_.resize(resources_.count());
  for (const Use& stream : streams) {
    const double crowd = crowds_[stream.resource] += sign * stream.weight;
    context_.kernel.derate(stream.resource, 1 - platform_.network.crowding_loss * (1 - 1 / std::max(1.0, crowd)));
  }
}

void Network::crowd(const Footprint& message, int from_node, int to_node, int sign) {
  if (platform_.network.crowding_loss == 0 || from_node == to_node) return;
  const std::int64_t pair = static_cast<std::int64_t>(from_node) * context_.setup.topology().nodes().size() + to_node;
  const int under_way = messages_between_[pair] += sign;
  if (under_way == 0) messages_between_.erase(pair);
  if (under_way == (sign > 0 ? 1 : 0)) crowd(std::span(message.uses.data(), message.first_links), sign);
}

void Network::count(const Footprint& footprint, double bytes, int times) {
  Tally& tally = context_.tally;
  tally.messages += footprint.messages * times;
  tally.bytes += footprint.shares * bytes * times;
  tally.crossings += footprint.crossings * times;
}

double Network::latency(const Footprint& footprint, double bytes) const {
  const MpiSpec& mpi = platform_.mpi;
  const double within = footprint.in_node > 0 ? mpi.node_latency : 0;
  if (footprint.most_hops == none) return within;
  return std::max(
      within, mpi.latency + mpi.range_of(bytes).extra_latency + footprint.most_hops * platform_.network.hop_latency);
}

double Network::mean_latency(const Footprint& footprint, double bytes) const {
  const MpiSpec& mpi = platform_.mpi;
  const double between = (footprint.messages - footprint.in_node) * (mpi.latency + mpi.range_of(bytes).extra_latency);
  return (footprint.in_node * mpi.node_latency + between + footprint.hops * platform_.network.hop_latency) /
         footprint.messages;
}

double Network::top_rate(const Footprint& footprint, double bytes) const {
  const MpiSpec& mpi = platform_.mpi;
  return std::min(footprint.slowest_link * mpi.range_of(bytes).link_share,
                  footprint.in_node > 0 ? mpi.copy_bandwidth : unlimited);
}

void Network::start_flow(const Footprint& footprint, double bytes, double bound, Token token) {
  for (const Use& use : footprint.uses) context_.tally.carried[use.resource] += use.weight * bytes;
  if (footprint.uses.empty()) {
    context_.kernel.start_timer(bytes / bound, token);
  } else {
    context_.kernel.start_flow({footprint.uses.data(), footprint.uses.size()}, bytes, bound, token);
  }
}

}  // namespace overlapsim
