#include "replay/hardware/network.hpp"

#include <algorithm>

namespace overlapsim {
namespace {

/// With several ranks on a node, routes are used again and again. So many are kept for the whole run.
constexpr std::size_t most_kept_routes = 1 << 16;

}  // namespace

Network::Network(Context& context, Resources& resources)
    : context_(context),
      platform_(context.setup.platform),
      footprints_(context, resources),
      yields_(context, resources) {}

int Network::open_route(NodePair nodes, Buffer buffer) {
  const bool may_keep = context_.setup.job.ranks_per_node > 1;
  auto& kept_routes = kept_routes_.at(static_cast<std::size_t>(buffer));
  if (may_keep) {
    if (const auto kept = kept_routes.find(nodes.key()); kept != kept_routes.end()) return kept->second;
  }
  const int id = routes_.take();
  Route& route = routes_[id];
  route.nodes = nodes;
  route.is_kept = may_keep && kept_routes.size() < most_kept_routes;
  if (route.is_kept) kept_routes.emplace(nodes.key(), id);
  route.footprint.clear();
  route.footprint.buffer = buffer;
  footprints_.add_message(route.footprint, nodes);
  return id;
}

void Network::close_route(int id) {
  if (!routes_[id].is_kept) routes_.give_back(id);
}

void Network::occupy(const Route& route, int sign) {
  const Footprint& message = route.footprint;
  yields_.crowd(route.nodes, std::span(message.uses.data(), message.first_links), sign);
  if (!message.headings.empty()) yields_.steer(message.headings, sign);
}

int Network::start_message(int id, const Posted& message, Token token) {
  const Route& route = routes_[id];
  const Footprint* footprint = &route.footprint;
  if (footprints_.limits_ranks() && !route.nodes.is_one_node()) {
    with_ranks_ = route.footprint;
    footprints_.add_sender(with_ranks_, context_.folding.rank(message.call.who), 1, context_.task(message.call));
    footprints_.add_receiver(with_ranks_, message.destination, 1);
    footprint = &with_ranks_;
  } else if (platform_.mpi.receiver_copies && footprint->buffer == Buffer::host && route.nodes.is_one_node() &&
             is_between_pairs(message.stage)) {
    with_ranks_ = route.footprint;
    footprints_.add_copier(with_ranks_, message.destination, message.bytes);
    footprint = &with_ranks_;
  }
  if (footprint->buffer != Buffer::host) {
    if (footprint != &with_ranks_) with_ranks_ = route.footprint;
    const double within = route.footprint.in_node;
    footprints_.add_gpu_end(with_ranks_, context_.folding.rank(message.call.who), true, within, 1 - within);
    footprints_.add_gpu_end(with_ranks_, message.destination, false, within, 1 - within);
    footprint = &with_ranks_;
  }
  const bool costs_yield =
      !route.nodes.is_one_node() && (platform_.network.crowding_loss > 0 || !footprint->headings.empty());
  if (costs_yield) occupy(route, 1);
  start_flow(*footprint, message.bytes, top_rate(*footprint, message.bytes), token,
             effort_of(message.call, message.stage));
  if (costs_yield) return id;
  close_route(id);
  return none;
}

void Network::end_message(int id) {
  occupy(routes_[id], -1);
  close_route(id);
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

double Network::seconds_within_node(const Footprint& footprint, double bytes) const {
  return footprint.buffer == Buffer::gpu ? bytes / platform_.node.gpus.link_bandwidth
                                         : platform_.mpi.copy_seconds(bytes);
}

/// Of a staged message's two copies, an eager one has had the first as its sender's overhead.
double Network::buffer_latency(const Footprint& footprint, double bytes) const {
  if (footprint.buffer == Buffer::host) return 0;
  const MpiSpec& mpi = platform_.mpi;
  if (footprint.buffer == Buffer::gpu) return mpi.gpu_latency;
  const bool is_eager = (footprint.in_node == 0 || mpi.is_eager(bytes, true)) &&
                        (footprint.most_hops == none || mpi.is_eager(bytes, false));
  return mpi.gpu_latency + (is_eager ? 1 : 2) * platform_.node.gpus.copy_latency;
}

double Network::latency(const Footprint& footprint, double bytes) const {
  const MpiSpec& mpi = platform_.mpi;
  const double within = footprint.in_node > 0 ? mpi.node_latency : 0;
  if (footprint.most_hops == none) return buffer_latency(footprint, bytes) + within;
  return buffer_latency(footprint, bytes) +
         std::max(within, mpi.latency + mpi.range_of(bytes).extra_latency + route_latency(footprint.most_hops, 1));
}

/// With 16 ranks on a node, 15 copies of 200 kB take 30 us of its 100 GB/s. The one message that leaves it takes 8 us
/// of a link, so up to 22 us of its latency cost nothing.
double Network::ring_latency(const Footprint& footprint, double bytes) const {
  const MpiSpec& mpi = platform_.mpi;
  const double longest = latency(footprint, bytes);
  if (footprint.in_node == 0 || footprint.most_hops == none || footprint.buffer != Buffer::host) return longest;
  const double copies = footprint.in_node / (footprint.messages - footprint.in_node);
  const double within = std::max(mpi.copy_seconds(bytes), bytes * copies / mpi.node_bandwidth);
  const double between = bytes / std::min(footprint.slowest_link * mpi.range_of(bytes).link_share, mpi.rank_bandwidth);
  return std::max(mpi.node_latency, longest - std::max(0.0, within - between));
}

double Network::mean_latency(const Footprint& footprint, double bytes) const {
  const MpiSpec& mpi = platform_.mpi;
  const double between = (footprint.messages - footprint.in_node) * (mpi.latency + mpi.range_of(bytes).extra_latency);
  return buffer_latency(footprint, bytes) + (footprint.in_node * mpi.node_latency + between +
                                             route_latency(footprint.hops, footprint.messages - footprint.in_node)) /
                                                footprint.messages;
}

double Network::mean_transfer(const Footprint& footprint, double bytes) const {
  const MpiSpec& mpi = platform_.mpi;
  const double within = footprint.in_node / footprint.messages;
  const double link_rate = std::min(footprint.slowest_link * mpi.range_of(bytes).link_share, mpi.rank_bandwidth);
  return within * seconds_within_node(footprint, bytes) + (1 - within) * bytes / link_rate;
}

double Network::top_rate(const Footprint& footprint, double bytes) const {
  const MpiSpec& mpi = platform_.mpi;
  return std::min(footprint.slowest_link * mpi.range_of(bytes).link_share,
                  footprint.in_node > 0 ? bytes / seconds_within_node(footprint, bytes) : unlimited);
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
  for (const Use& use : footprint.uses) {
    Carried& carried = context_.tally.carried[use.resource];
    carried.bytes += use.weight * bytes * times;
    carried.load += use.weight * load;
  }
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
