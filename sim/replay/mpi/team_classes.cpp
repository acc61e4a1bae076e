#include "replay/mpi/team_classes.hpp"

#include <algorithm>

namespace overlapsim {
namespace {

/// 256 MB. Past it, a round's load is worked out each time.
constexpr std::size_t most_kept_uses = 1U << 24U;

/// What keeping a load costs beside its uses, in uses.
constexpr std::size_t bookkeeping = 16;

std::vector<Endpoint> endpoints_of(std::span<const int> ranks, const Setup& setup) {
  std::vector<Endpoint> endpoints;
  for (const int rank : ranks) endpoints.push_back({setup.node_of(rank), 1});
  std::sort(endpoints.begin(), endpoints.end(),
            [](const Endpoint& one, const Endpoint& other) { return one.node < other.node; });
  return gather(endpoints, 1);
}

}  // namespace

TeamClasses::TeamClasses(Context& context, Network& network, const Groups& teams, std::size_t& kept_uses)
    : context_(context),
      network_(network),
      teams_(teams),
      kept_uses_(kept_uses),
      class_of_(context.folding.size(), none) {
  const Folding& folding = context.folding;
  std::vector<std::pair<int, int>> by_class;
  int classes = 0;
  for (const Representative who : folding.representatives()) {
    const int team = teams.group_of(folding.rank(who));
    if (class_of_[who] != none || team == none) continue;
    for (const int member : teams.members(team)) {
      if (std::exchange(class_of_[folding.representative_of(member)], classes) == none)
        by_class.emplace_back(classes, member);
    }
    ++classes;
  }
  senders_ = Lists<int>(classes, by_class);
}

std::shared_ptr<const RoundLoad> TeamClasses::load(int id, const Lowering::Kind& kind, const Stage& stage,
                                                   const Pattern& pattern) {
  const auto key = std::tuple(id, kind.collective.root, pattern.key());
  if (const auto kept = loads_.find(key); kept != loads_.end()) return kept->second;
  const auto found = std::make_shared<RoundLoad>();
  const Team team = kind.team_of(senders_.of(id).front(), stage).value_or(Team());
  if (pattern.is_all_pairs(team.size)) {
    add_all_pairs(*found, id, team);
  } else {
    add_pairs(*found, id, team, pattern);
  }
  // Within a node nothing is routed, and a load is found as fast as it is looked up.
  if (kept_uses_ < most_kept_uses && stage.level != Level::node) {
    kept_uses_ += found->footprint.uses.capacity() + found->streams.size() + bookkeeping;
    loads_.emplace(key, found);
  }
  return found;
}

void TeamClasses::add_all_pairs(RoundLoad& load, int id, const Team& team) {
  std::vector<Endpoint> from = endpoints_of(senders_.of(id), context_.setup);
  std::vector<Endpoint> to = endpoints_of(team.members, context_.setup);
  network_.add_all_pairs(load.footprint, from, to);
  load.streams = network_.streams(std::move(from), std::move(to));
  load.most_received = load.most_sends = team.size - 1;
  load.largest_share = 1;
}

void TeamClasses::add_pairs(RoundLoad& load, int id, const Team& team, const Pattern& pattern) {
  const Setup& setup = context_.setup;
  std::vector<std::pair<int, int>> node_pairs;
  Bundle bundle;  // Messages in a row between the same two nodes are routed once.
  const auto route = [&] {
    if (bundle.messages == 0) return;
    network_.add_bundle(load.footprint, bundle);
    if (setup.platform.network.crowding_loss > 0) node_pairs.emplace_back(bundle.from_node, bundle.to_node);
  };
  for (const int rank : senders_.of(id)) {
    const int place = modulo(teams_.place_of(rank) - team.turn, team.size);
    const Partners sends = pattern.sends(place);
    load.most_sends = std::max<int>(load.most_sends, std::ssize(sends));
    for (const auto& [peer, share] : sends) {
      const int to_node = setup.node_of(team.rank_at(peer));
      if (bundle.from_node != setup.node_of(rank) || bundle.to_node != to_node) {
        route();
        bundle = {setup.node_of(rank), to_node};
      }
      ++bundle.messages;
      bundle.shares += share;
      load.largest_share = std::max(load.largest_share, share);
    }
  }
  route();
  load.streams = network_.streams(std::move(node_pairs));
  // In every pattern that reduces, no member receives more messages than the first.
  load.most_received = load.largest_share * std::max<double>(1, pattern.receives(0).size());
}

}  // namespace overlapsim
