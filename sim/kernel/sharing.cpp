#include "kernel/sharing.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace overlapsim {
namespace {

/// Of a sum of loads, relative to the capacity.
constexpr double rounding_of_loads = 1e-13;

/// A convoy is looked for among so many of a resource's latest users. To miss it costs only time.
constexpr std::ptrdiff_t searched_users = 16;

/// A collective's longer list would otherwise stay with a slot that messages reuse.
constexpr std::size_t kept_ties = 32;

}  // namespace

bool Sharing::Resource::is_off_by(double share) const {
  if (held_convoys == 0) return other_load > capacity * (1 + share);
  const double held_load = held_weight * level;
  return std::abs(capacity - other_load - held_load) > share * held_load + rounding_of_loads * capacity;
}

int Sharing::add_resource(double capacity) {
  resources_.push_back({.capacity = capacity, .peak = capacity});
  return static_cast<int>(resources_.size()) - 1;
}

void Sharing::derate(int id, double share) {
  resources_[id].capacity = resources_[id].peak * share;
  note(id);
}

inline void Sharing::note(int id) {
  Resource& resource = resources_[id];
  if (resource.is_noted || (resource.held_convoys == 0 && !resource.is_off_by(tolerance))) return;
  resource.is_noted = true;
  noted_.push_back(id);
}

int Sharing::add_flow(std::span<const Use> uses, double bound) {
  for (const Use& use : uses) bound = std::min(bound, resources_[use.resource].peak / use.weight);
  int id = find_convoy(uses, bound);
  if (id == none) id = open_convoy(uses, bound);
  count(convoys_[id], 1);
  input_ += std::ssize(uses);
  return id;
}

void Sharing::remove_flow(int id) {
  count(convoys_[id], -1);
  if (convoys_[id].flows == 0) close_convoy(id);
}

int Sharing::find_convoy(std::span<const Use> uses, double bound) const {
  if (uses.empty()) return none;
  const Use& quietest =
      *std::ranges::min_element(uses, {}, [&](const Use& use) { return resources_[use.resource].users.size(); });
  const auto& users = resources_[quietest.resource].users;
  const auto is_same = [](const Use& use, const Tie& tie) {
    return use.resource == tie.resource && use.weight == tie.weight;
  };
  for (auto user = users.end() - std::min(std::ssize(users), searched_users); user != users.end(); ++user) {
    const Convoy& convoy = convoys_[user->convoy];
    if (convoy.bound == bound && std::equal(uses.begin(), uses.end(), convoy.ties.begin(), convoy.ties.end(), is_same))
      return user->convoy;
  }
  return none;
}

int Sharing::open_convoy(std::span<const Use> uses, double bound) {
  const int id = convoys_.take();
  Convoy& convoy = convoys_[id];
  convoy.bound = convoy.rate = bound;
  convoy.bottleneck = none;
  convoy.ties.resize(uses.size(), boost::container::default_init);
  for (int index = 0; index < std::ssize(uses); ++index) {
    const Use& use = uses[index];
    Resource& resource = resources_[use.resource];
    convoy.ties[index] = {use.resource, static_cast<int>(resource.users.size()), use.weight};
    resource.users.push_back({id, index, use.weight});
    if (resource.level >= convoy.rate) continue;
    convoy.rate = resource.level;
    convoy.bottleneck = use.resource;
  }
  if (convoy.bottleneck != none) ++resources_[convoy.bottleneck].held_convoys;
  return id;
}

/// What is left empty is also cleared of rounding.
void Sharing::close_convoy(int id) {
  Convoy& convoy = convoys_[id];
  for (const Tie& tie : convoy.ties) {
    Resource& resource = resources_[tie.resource];
    const User& moved = resource.users[tie.user] = resource.users.back();
    if (moved.convoy != id) convoys_[moved.convoy].ties[moved.tie].user = tie.user;
    resource.users.pop_back();
    if (resource.users.empty()) resource.weight = resource.other_load = 0;
    if (tie.resource != convoy.bottleneck || --resource.held_convoys > 0) continue;
    resource.held_weight = 0;
    resource.level = no_level;
  }
  if (convoy.ties.size() > kept_ties) decltype(convoy.ties)().swap(convoy.ties);
  convoys_.give_back(id);
}

void Sharing::count(Convoy& convoy, int flows) {
  convoy.flows += flows;
  for (const Tie& tie : convoy.ties) {
    Resource& resource = resources_[tie.resource];
    const double weight = flows * tie.weight;
    resource.weight += weight;
    if (tie.resource == convoy.bottleneck) {
      resource.held_weight += weight;
    } else {
      resource.other_load += weight * convoy.rate;
    }
    note(tie.resource);
  }
}

const Sharing::Changes& Sharing::rebalance() {
  changes_.convoys.clear();
  changes_.bottlenecks.clear();
  for (queue_noted(); !queue_.empty(); queue_noted()) {
    const auto [turn, id] = queue_.top();
    queue_.pop();
    Resource& resource = resources_[id];
    if (resource.turn != turn) continue;
    resource.turn = no_level;
    if (resource.is_off_by(slack_)) review(id);
  }
  for (const int id : changes_.bottlenecks) resources_[id].is_reported = false;
  return changes_;
}

/// A resource's turn is the lower of its old level and the least that its new one can be.
void Sharing::queue_noted() {
  for (const int id : noted_) {
    Resource& resource = resources_[id];
    resource.is_noted = false;
    if (resource.held_convoys > 0 && !std::exchange(resource.is_reported, true)) changes_.bottlenecks.push_back(id);
    if (!resource.is_off_by(slack_)) {
      has_used_slack_ = has_used_slack_ || resource.is_off_by(tolerance);
      continue;
    }
    const double least = resource.held_convoys > 0 ? resource.filling_level() : 0;
    const double turn = std::min(resource.level, std::max(least, resource.capacity / resource.weight));
    if (turn < resource.turn) queue_.emplace(resource.turn = turn, id);
  }
  noted_.clear();
}

inline Sharing::Claim Sharing::claim_of(const User& user, int resource) {
  const Convoy& convoy = convoys_[user.convoy];
  Claim claim{convoy.rate, convoy.flows * user.weight, user.convoy, convoy.bottleneck};
  if (convoy.bottleneck != resource) return claim;
  claim.rate = convoy.bound;
  claim.bottleneck = none;
  for (const Tie& tie : convoy.ties) {
    const double level = resources_[tie.resource].level;
    claim.bottleneck = level < claim.rate ? tie.resource : claim.bottleneck;
    claim.rate = std::min(claim.rate, level);
  }
  effort_ += std::ssize(convoy.ties);
  return claim;
}

/// The level at which the claims, each cut down to it, add up to the capacity. Claims of 1, 3 and 9 on 9 first try an
/// even 3. That serves the first two in full, and leaves 5 for the third. Returns `no_level` if all are served.
double Sharing::fill(double capacity) {
  double level = 0;
  for (int last_cut = none;;) {
    double room = capacity;
    double weight = 0;
    int cut = 0;
    for (const Claim& claim : claims_) {
      const bool is_cut = claim.rate > level;
      room -= is_cut ? 0 : claim.weight * claim.rate;
      weight += is_cut ? claim.weight : 0;
      cut += is_cut ? 1 : 0;
    }
    if (cut == 0) return no_level;
    if (std::exchange(last_cut, cut) == cut) return level;
    level = std::max(level, room / weight);
  }
}

void Sharing::review(int id) {
  Resource& resource = resources_[id];
  resource.level = no_level;
  claims_.clear();
  for (const User& user : resource.users) __builtin_prefetch(&convoys_[user.convoy]);  // To wait for all at once.
  for (const User& user : resource.users) claims_.push_back(claim_of(user, id));
  effort_ += std::ssize(claims_);
  const double level = fill(resource.capacity);

  // Its own sums are made anew, which clears them of rounding.
  double other_load = 0;
  double held_weight = 0;
  int held_convoys = 0;
  for (const Claim& claim : claims_) {
    if (claim.rate > level) {
      assign(claim.convoy, id, level);
      held_weight += claim.weight;
      ++held_convoys;
    } else {
      assign(claim.convoy, claim.bottleneck, claim.rate);
      other_load += claim.weight * claim.rate;
    }
  }
  resource.level = level;
  resource.other_load = other_load;
  resource.held_weight = held_weight;
  resource.held_convoys = held_convoys;
  note(id);
}

inline void Sharing::assign(int id, int bottleneck, double rate) {
  Convoy& convoy = convoys_[id];
  const int before = std::exchange(convoy.bottleneck, bottleneck);
  const double old_rate = std::exchange(convoy.rate, rate);
  if (before == bottleneck) {
    if (old_rate == rate) return;
    const double change = convoy.flows * (rate - old_rate);
    for (const Tie& tie : convoy.ties) {
      if (tie.resource == bottleneck) continue;
      resources_[tie.resource].other_load += tie.weight * change;
      note(tie.resource);
    }
    return;
  }
  changes_.convoys.push_back(id);
  for (const Tie& tie : convoy.ties) {
    Resource& resource = resources_[tie.resource];
    const double weight = convoy.flows * tie.weight;
    resource.other_load += weight * ((tie.resource == bottleneck ? 0 : rate) - (tie.resource == before ? 0 : old_rate));
    if (tie.resource == bottleneck) {
      resource.held_weight += weight;
      ++resource.held_convoys;
    } else if (tie.resource == before) {
      resource.held_weight -= weight;
      if (--resource.held_convoys == 0) {
        resource.held_weight = 0;
        resource.level = no_level;
      }
    }
    note(tie.resource);
  }
}

}  // namespace overlapsim
