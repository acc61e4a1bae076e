#include "replay/hardware/link_yields.hpp"

#include <algorithm>

namespace overlapsim {
namespace {

/// Sums of weights below this are what rounding has left of none.
constexpr double no_weight = 1e-7;

}  // namespace

LinkYields::State& LinkYields::state_of(int resource) {
  if (resource >= std::ssize(states_)) states_.resize(resources_.count());
  return states_[resource];
}

void LinkYields::derate(int resource) {
  const State& state = states_[resource];
  context_.kernel.sharing().derate(resource, state.spread * (1 - loss_ * (1 - 1 / std::max(1.0, state.pairs))));
}

void LinkYields::crowd_link(int resource, double pairs) {
  double& present = state_of(resource).pairs;
  const double before = std::exchange(present, present + pairs);
  if (std::max(before, present) > 1) derate(resource);
}

void LinkYields::add(Link link, double pairs) {
  const Use use = resources_.of_link(link);
  crowd_link(use.resource, use.weight * pairs);
}

bool LinkYields::toggles(NodePair pair, int sign) {
  const auto entry = flows_between_.try_emplace(pair.key()).first;
  const int flows = entry.value() += sign;
  if (flows == 0) flows_between_.erase(entry);
  return flows == (sign > 0 ? 1 : 0);
}

void LinkYields::crowd(NodePair pair, std::span<const Use> links, int sign) {
  if (loss_ == 0 || pair.is_one_node() || !toggles(pair, sign)) return;
  for (const Use& link : links) crowd_link(link.resource, sign * link.weight);
}

void LinkYields::crowd(const Streams& streams, int sign) {
  for (const Use& link : streams.by_link) crowd_link(link.resource, sign * link.weight);
  for (const NodePair& pair : streams.pairs) {
    if (toggles(pair, sign)) context_.setup.topology().route(pair.from, pair.to, sign, *this);
  }
}

/// Unequal traffic counts as bound for (sum of weights)^2 / (sum of their squares) neighbours.
void LinkYields::steer(std::span<const Heading> headings, int sign) {
  for (const Heading& heading : headings) {
    State& state = state_of(heading.resource);
    const double change = sign * heading.weight;
    if (heading.neighbour == none) {
      state.even += change;
      continue;
    }
    const auto entry = bound_for_.try_emplace(joint_key(heading.resource, heading.neighbour)).first;
    state.squares += change * (2 * entry->second + change);
    state.aimed += change;
    if ((entry.value() += change) < no_weight) bound_for_.erase(entry);
  }
  for (const Heading& heading : headings) {
    State& state = states_[heading.resource];
    if (state.aimed < no_weight) state.aimed = state.squares = 0;
    if (state.even < no_weight) state.even = 0;
    const LinkKind& pool = context_.setup.topology().kinds()[heading.kind];
    const double all = pool.neighbours;
    const double busy = pool.busy_neighbours;
    const double total = state.aimed + state.even;
    const double squares = state.squares + state.even * (2 * state.aimed + state.even) / all;
    const double targets = state.aimed == 0 ? busy : std::min(busy, total * total / squares);
    state.spread = 1 - (busy - targets) / 2 / all;
    derate(heading.resource);
  }
}

}  // namespace overlapsim
