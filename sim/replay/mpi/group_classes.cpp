#include "replay/mpi/group_classes.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_set>

namespace overlapsim {
namespace {

/// 256 MB. Past it, a round's load is worked out each time.
constexpr std::size_t most_kept_uses = 1U << 24U;

/// What keeping a load costs beside its uses, in uses.
constexpr std::size_t bookkeeping = 16;

}  // namespace

GroupClasses::GroupClasses(Context& context, Network& network, AxisSet axes, std::size_t& kept_uses)
    : context_(context),
      network_(network),
      groups_(context.setup.graph.ranks, axes),
      kept_uses_(kept_uses),
      class_of_(context.folding.size(), none) {
  const Folding& folding = context.folding;
  std::vector<std::pair<int, Representative>> by_class;
  int classes = 0;
  for (const Representative who : folding.representatives()) {
    if (class_of_[who] == none) {
      for (const int member : groups_.members(folding.rank(who)))
        class_of_[folding.representative_of(member)] = classes;
      ++classes;
    }
    by_class.emplace_back(class_of_[who], who);
  }
  representatives_ = Lists<Representative>(classes, by_class);
  classes_.resize(classes);
}

GroupClasses::LineUp& GroupClasses::line_up(int id, Algorithm algorithm) {
  const auto [entry, is_new] = classes_[id].try_emplace(algorithm);
  LineUp& result = entry->second;
  if (!is_new) return result;
  const Setup& setup = context_.setup;
  result.formation = form_up(groups_.members(context_.folding.rank(representatives(id).front())), algorithm,
                             setup.platform, setup.placement);
  const std::vector<int>& members = result.formation.members;
  result.senders.resize(members.size());
  std::iota(result.senders.begin(), result.senders.end(), 0);
  std::stable_sort(result.senders.begin(), result.senders.end(),
                   [&](int one, int other) { return setup.node_of(members[one]) < setup.node_of(members[other]); });
  if (representatives(id).size() < members.size()) {
    std::unordered_set<Representative> seen;
    std::erase_if(result.senders,
                  [&](int place) { return !seen.insert(context_.folding.representative_of(members[place])).second; });
  }
  return result;
}

std::shared_ptr<const RoundLoad> GroupClasses::load(int id, Algorithm algorithm, const Pattern& pattern) {
  LineUp& group = line_up(id, algorithm);
  if (const auto kept = group.loads.find(pattern); kept != group.loads.end()) return kept->second;
  auto found = std::make_shared<const RoundLoad>(find_load(group, pattern));
  if (kept_uses_ < most_kept_uses) {
    kept_uses_ += found->footprint.uses.capacity() + found->streams.size() + bookkeeping;
    group.loads.emplace(pattern, found);
  }
  return found;
}

RoundLoad GroupClasses::find_load(const LineUp& group, const Pattern& pattern) {
  const auto node_at = [&](int place) { return context_.setup.node_of(group.formation.members[place]); };
  RoundLoad load;
  if (pattern.kind == Pattern::Kind::all_pairs) {
    std::vector<Endpoint> from;
    std::vector<Endpoint> to(group_size());
    for (const int place : group.senders) from.push_back({node_at(place), 1});
    for (int place = 0; place < group_size(); ++place) to[place] = {node_at(place), 1};
    std::sort(to.begin(), to.end(), [](const Endpoint& one, const Endpoint& other) { return one.node < other.node; });
    from = gather(from, 1);
    to = gather(to, 1);
    network_.add_all_pairs(load.footprint, from, to);
    load.streams = network_.streams(std::move(from), std::move(to));
    return load;
  }
  std::vector<std::pair<int, int>> node_pairs;
  for (const int place : group.senders) {
    const int receiver = pattern.receiver(group.formation.grid, place);
    if (receiver == none) continue;
    node_pairs.emplace_back(node_at(place), node_at(receiver));
    network_.add_message(load.footprint, node_pairs.back().first, node_pairs.back().second);
  }
  load.streams = network_.streams(std::move(node_pairs));
  return load;
}

}  // namespace overlapsim
