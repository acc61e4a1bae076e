#include "kernel/sharing.hpp"

#include <algorithm>
#include <utility>

namespace overlapsim {
namespace {

/// Relative. Above the solver's own precision, and far below anything reported.
constexpr double tolerance = 1e-9;

/// After so many tries a region doubles each time, so that a long cascade costs no more than its last solve.
constexpr int patient_tries = 4;

/// A region of more flows than these, and one in so many of all, that must grow takes in all that it is joined to.
constexpr std::size_t few_flows = 64;
constexpr std::size_t large_share = 4;
/// So does, from the start, a batch that unsettles one in so many.
constexpr std::size_t large_batch = 64;

/// Solving for a flow and setting its alarm take about as long as visiting so many uses.
constexpr double flow_effort = 10;

bool exceeds(double one, double other) { return one > other * (1 + tolerance); }

}  // namespace

bool Sharing::Resource::is_full() const { return !exceeds(capacity, load); }

int Sharing::add_resource(double capacity) {
  resources_.push_back({.peak = capacity, .capacity = capacity});
  return static_cast<int>(resources_.size()) - 1;
}

void Sharing::derate(int id, double share) {
  Resource& resource = resources_[id];
  const double capacity = resource.peak * share;
  if (capacity > resource.capacity && resource.is_full()) relieved_.push_back(id);
  const bool falls = capacity < std::exchange(resource.capacity, capacity);
  if (falls && resource.is_full() && !std::exchange(resource.is_squeezed, true)) squeezed_.push_back(id);
}

/// A resource may now carry more than it can. Those above an even share must then make room, as for a newcomer.
void Sharing::unsettle_squeezed() {
  for (const int id : squeezed_) {
    Resource& resource = resources_[id];
    resource.is_squeezed = false;
    recount(resource);
    if (!exceeds(resource.load, resource.capacity)) continue;
    for (const User& user : resource.users) {
      Flow& flow = flows_[user.flow];
      if (flow.rate > resource.capacity / resource.weight && !std::exchange(flow.is_unsettled, true))
        unsettled_.push_back(user.flow);
    }
  }
  squeezed_.clear();
}

int Sharing::add_flow(std::span<const Use> uses, double bound) {
  const int id = flows_.take();
  Flow& flow = flows_[id];
  for (const Use& use : uses) bound = std::min(bound, resources_[use.resource].peak / use.weight);
  flow.bound = bound;
  flow.rate = 0;
  flow.is_unsettled = true;
  flow.uses.clear();
  flow.uses.reserve(uses.size());
  for (const Use& use : uses) {
    resources_[use.resource].weight += use.weight;
    auto& users = resources_[use.resource].users;
    users.push_back({id, static_cast<int>(flow.uses.size()), use.weight});
    flow.uses.push_back({use.resource, static_cast<int>(users.size()) - 1, use.weight});
  }
  input_ += std::ssize(uses);
  added_.push_back(id);
  return id;
}

void Sharing::remove_flow(int id) {
  Flow& flow = flows_[id];
  for (const Tie& use : flow.uses) {
    Resource& resource = resources_[use.resource];
    auto& users = resource.users;
    const User& moved = users[use.user] = users.back();
    if (moved.flow != id) flows_[moved.flow].uses[moved.tie].user = use.user;
    users.pop_back();
    if (users.empty()) {
      resource.weight = resource.load = resource.top_rate = 0;
      continue;
    }
    resource.weight -= use.weight;
    if (resource.is_full()) relieved_.push_back(use.resource);
    resource.load -= use.weight * flow.rate;
  }
  flow.is_unsettled = false;
  // A collective's long list would otherwise stay with a slot that messages reuse.
  if (flow.uses.size() > 32) decltype(flow.uses)().swap(flow.uses);
  flows_.give_back(id);
}

double Sharing::even_share(int id) const {
  double share = flows_[id].bound;
  for (const Tie& use : flows_[id].uses) {
    const Resource& resource = resources_[use.resource];
    share = std::min(share, resource.capacity / resource.weight);
  }
  return share;
}

std::span<const int> Sharing::start_uncontended() {
  changed_.clear();
  for (const int id : added_) {
    Flow& flow = flows_[id];
    if (!flow.is_unsettled) continue;
    (start_at_bound(flow) ? changed_ : unsettled_).push_back(id);
  }
  added_.clear();
  return changed_;
}

std::span<const int> Sharing::rebalance(bool as_batch) {
  start_uncontended();
  unsettle_squeezed();
  for (const int id : relieved_) recount(resources_[id]);
  for (const int id : relieved_) {
    for (const User& user : resources_[id].users) {
      Flow& flow = flows_[user.flow];
      if (flow.is_unsettled || is_settled(flow)) continue;
      flow.is_unsettled = true;
      unsettled_.push_back(user.flow);
    }
  }
  if (as_batch) settle_around(unsettled_);
  for (const int& id : unsettled_) {
    if (flows_[id].is_unsettled) settle_around({&id, 1});
  }
  relieved_.clear();
  unsettled_.clear();
  return changed_;
}

bool Sharing::start_at_bound(Flow& flow) {
  for (const Tie& use : flow.uses) {
    const Resource& resource = resources_[use.resource];
    if (exceeds(resource.load + use.weight * flow.bound, resource.capacity)) return false;
  }
  flow.rate = flow.bound;
  flow.is_unsettled = false;
  for (const Tie& use : flow.uses) {
    Resource& resource = resources_[use.resource];
    resource.load += use.weight * flow.rate;
    if (resource.is_full()) recount(resource);
  }
  return true;
}

bool Sharing::is_settled(const Flow& flow) const {
  if (!exceeds(flow.bound, flow.rate)) return true;
  return std::any_of(flow.uses.begin(), flow.uses.end(), [&](const Tie& use) {
    const Resource& resource = resources_[use.resource];
    return resource.is_full() && !exceeds(resource.top_rate, flow.rate);
  });
}

void Sharing::recount(Resource& resource) const {
  resource.load = resource.top_rate = 0;
  for (const User& user : resource.users) {
    const double rate = flows_[user.flow].rate;
    resource.load += user.weight * rate;
    resource.top_rate = std::max(resource.top_rate, rate);
  }
}

/// Solves the region, and grows it, until a solve leaves no flow unsettled: that test alone makes the rates exact.
/// Growing by more than is needed, by whole components or by doubling, only saves solves.
void Sharing::settle_around(std::span<const int> flows) {
  ++visit_;
  region_.clear();
  touched_.clear();
  opened_ = 0;
  for (const int flow : flows) {
    if (flows_[flow].is_unsettled) enlist(flow);
  }
  if (region_.size() > few_flows && region_.size() * large_batch > static_cast<std::size_t>(flows_.in_use()))
    enlist_component();
  for (int tries = 1; opened_ < region_.size(); ++tries) {
    open_new_resources();
    solve_region();
    const std::size_t solved = region_.size();
    enlist_unsettled();
    if (region_.size() == solved) continue;
    if (solved > few_flows && solved * large_share > static_cast<std::size_t>(flows_.in_use())) enlist_component();
    if (tries < patient_tries) continue;
    for (std::size_t next = region_.size(); next-- > 0 && region_.size() < 2 * solved;) {
      for (const Tie& use : flows_[region_[next]].uses) {
        if (!resources_[use.resource].is_full()) continue;
        for (const User& user : resources_[use.resource].users) enlist(user.flow);
      }
    }
  }
  for (const int id : region_) {
    flows_[id].place = -1;
    flows_[id].is_unsettled = false;
  }
  changed_.insert(changed_.end(), region_.begin(), region_.end());
}

void Sharing::enlist_component() {
  const std::uint64_t walk = ++walks_;
  for (std::size_t next = 0; next < region_.size(); ++next) {  // NOLINT(modernize-loop-convert): it grows.
    for (const Tie& use : flows_[region_[next]].uses) {
      Resource& resource = resources_[use.resource];
      if (std::exchange(resource.walk, walk) == walk) continue;
      for (const User& user : resource.users) enlist(user.flow);
    }
  }
}

void Sharing::enlist(int flow) {
  if (flows_[flow].place >= 0) return;
  flows_[flow].place = static_cast<int>(region_.size());
  region_.push_back(flow);
}

void Sharing::open_new_resources() {
  for (; opened_ < region_.size(); ++opened_) {
    for (const Tie& use : flows_[region_[opened_]].uses) {
      Resource& resource = resources_[use.resource];
      if (resource.visit == visit_) continue;
      resource.visit = visit_;
      touched_.push_back(use.resource);
      if (resource.users.size() > 1) enlist_rivals(resource);
    }
  }
}

/// Where a resource cannot serve all that is asked of it: the unsettled, and those who must make room for newcomers.
void Sharing::enlist_rivals(const Resource& resource) {
  double demand = 0;
  bool has_newcomer = false;
  for (const User& user : resource.users) {
    const Flow& flow = flows_[user.flow];
    demand += user.weight * (flow.is_unsettled || flow.place >= 0 ? flow.bound : flow.rate);
    has_newcomer = has_newcomer || flow.rate == 0;
  }
  if (!exceeds(demand, resource.capacity)) return;
  for (const User& user : resource.users) {
    const Flow& flow = flows_[user.flow];
    if (flow.is_unsettled || (has_newcomer && exceeds(flow.rate, resource.capacity / resource.weight)))
      enlist(user.flow);
  }
}

void Sharing::enlist_faster_rivals(const Flow& flow) {
  for (const Tie& use : flow.uses) {
    const Resource& resource = resources_[use.resource];
    if (!resource.is_full()) continue;
    for (const User& user : resource.users) {
      if (exceeds(flows_[user.flow].rate, flow.rate)) enlist(user.flow);
    }
  }
}

/// Each resource offers the region what the flows outside it leave over.
void Sharing::solve_region() {
  effort_ += flow_effort * std::ssize(region_);
  problem_.bounds.clear();
  for (const int id : region_) problem_.bounds.push_back(flows_[id].bound);
  // A resource with one user in the region is only a bound on that user.
  contested_.clear();
  for (const int id : touched_) {
    const Resource& resource = resources_[id];
    double room = resource.capacity;
    const User* last_free = nullptr;
    int free_users = 0;
    effort_ += std::ssize(resource.users);
    for (const User& user : resource.users) {
      const Flow& flow = flows_[user.flow];
      if (flow.place < 0) {
        room -= user.weight * flow.rate;
      } else {
        last_free = &user;
        ++free_users;
      }
    }
    room = std::max(room, resource.capacity * tolerance * tolerance);  // SimGrid takes 0 for "no limit".
    if (free_users > 1) {
      contested_.emplace_back(id, room);
    } else {
      double& bound = problem_.bounds[flows_[last_free->flow].place];
      bound = std::min(bound, room / last_free->weight);
    }
  }
  add_constraints();
  rates_.resize(region_.size());
  solver_.solve(problem_, rates_);
  for (std::size_t place = 0; place < region_.size(); ++place) flows_[region_[place]].rate = rates_[place];

  // A flow outside the region is settled by being the fastest on a full resource. It can have lost that only where
  // the resource is no longer full, or has a faster user than before.
  watched_.clear();
  for (const int id : touched_) {
    Resource& resource = resources_[id];
    const bool was_full = resource.is_full();
    const double old_top = resource.top_rate;
    recount(resource);
    if (was_full && (!resource.is_full() || exceeds(resource.top_rate, old_top))) watched_.push_back(id);
  }
}

/// Leaves out the constraints that cannot bind.
void Sharing::add_constraints() {
  problem_.capacities.clear();
  problem_.terms.clear();
  problem_.ends.clear();
  for (const auto& [id, room] : contested_) {
    const std::size_t first_term = problem_.terms.size();
    double demand = 0;
    for (const User& user : resources_[id].users) {
      const int place = flows_[user.flow].place;
      if (place < 0) continue;
      problem_.terms.push_back({place, user.weight});
      demand += user.weight * problem_.bounds[place];
    }
    if (demand <= room) {
      problem_.terms.resize(first_term);
      continue;
    }
    problem_.capacities.push_back(room);
    problem_.ends.push_back(std::ssize(problem_.terms));
  }
}

/// A flow that is still unsettled can gain only from those that are faster on one of its full resources.
void Sharing::enlist_unsettled() {
  const std::size_t solved = region_.size();
  for (std::size_t place = 0; place < solved; ++place) {
    const Flow& flow = flows_[region_[place]];
    if (!is_settled(flow)) enlist_faster_rivals(flow);
  }
  for (const int id : watched_) {
    for (const User& user : resources_[id].users) {
      const Flow& flow = flows_[user.flow];
      if (flow.place >= 0 || is_settled(flow)) continue;
      enlist(user.flow);
      enlist_faster_rivals(flow);
    }
  }
}

}  // namespace overlapsim
