#include "inference/merge.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "base/error.hpp"
#include "base/limits.hpp"

namespace overlapsim::recorded {
namespace {

/// A call that lies further ahead on another rank is taken for a different one.
constexpr int horizon = 256;

/// Takes, again and again, some ranks that stand at alike calls. Ranks at a wall lack some calls: with west before
/// east, those at the west wall stand at "east" while the others stand at "west". "East" is one call away for the
/// others, and "west" never comes for those at the wall. So the call that is farthest for the rest goes first.
class Merger {
 public:
  Merger(const Population& population, Likeness likeness)
      : population_(population), likeness_(likeness), ranks_(population.size()) {
    for (int member = 0; member < population.size(); ++member) {
      Rank& rank = ranks_[member];
      rank.calls = &population.traces[population.members[member].trace].calls[population.members[member].rank];
      for (const Call& call : *rank.calls) {
        rank.tokens.push_back(token_of(member, call));
        rank.positions[rank.tokens.back()].push_back(std::ssize(rank.tokens) - 1);
      }
    }
  }

  std::vector<Operation> merge() {
    while (operations_.empty() || operations_.back().call.kind != Kind::end) {
      emit(choose());
      if (1.0 * std::ssize(operations_) * population_.size() > limits::merged_calls)
        refuse(
            "the ranks differ so much that their calls are past the limit of {:g} when set side by side: record fewer "
            "steps or ranks",
            limits::merged_calls);
    }
    note_partners();
    place_work();
    return std::move(operations_);
  }

 private:
  struct Rank {
    const Calls* calls = nullptr;
    std::vector<int> tokens;
    std::unordered_map<int, std::vector<int>> positions;  ///< By token.
    std::vector<int> operations;                          ///< Of the calls that have been taken.

    int position() const { return static_cast<int>(operations.size()); }
    const Call& head() const { return (*calls)[position()]; }
  };

  /// On a periodic side of 2, forward and backward are one. So there the direction is left to be found later.
  int token_of(int member, const Call& call) {
    Shape key{static_cast<int>(call.kind), call.is_request ? 1 : 0};
    if (call.kind == Kind::wait) key.push_back(ranks_[member].tokens[call.partner]);
    if (call.kind == Kind::collective)
      key.insert(key.end(), {static_cast<int>(call.op), call.is_vector ? 1 : 0, static_cast<int>(call.algorithm)});
    if (call.is_message() && likeness_ != Likeness::call) {
      const auto [trace, rank] = population_.members[member];
      const Shape offset = population_.law.offset(trace, rank, call.peer);
      for (std::size_t axis = 0; axis < offset.size(); ++axis)
        key.push_back(population_.law.is_periodic[axis] ? std::abs(offset[axis]) : offset[axis]);
      const Shape place = population_.grid_of(member).coordinates(rank);
      for (std::size_t axis = 0; axis < offset.size() && likeness_ == Likeness::parity_on_axis; ++axis)
        key.push_back(offset[axis] == 0 ? 0 : place[axis] % 2);
      if (likeness_ == Likeness::parity_of_sum) key.push_back(side_sum(place) % 2);
    }
    return tokens_.try_emplace(std::move(key), tokens_.size()).first->second;
  }

  const Rank& peer_of(int member, const Call& call) const {
    return ranks_[population_.first_members[population_.members[member].trace] + call.peer];
  }

  /// A collective is taken only by whole groups, and the end only by all.
  void keep_ready(std::vector<int>& members) const {
    const Kind kind = ranks_[members.front()].head().kind;
    if (kind == Kind::end && std::ssize(members) < population_.size()) members.clear();
    if (kind != Kind::collective) return;
    std::map<const std::vector<int>*, std::size_t> present;
    const auto group_of = [&](int member) { return &population_.group(member, ranks_[member].head().group); };
    for (const int member : members) ++present[group_of(member)];
    std::erase_if(members, [&](int member) { return present[group_of(member)] < group_of(member)->size(); });
  }

  int distance_for_others(int token) const {
    int least = horizon;
    for (const Rank& rank : ranks_) {
      const auto found = rank.positions.find(token);
      if (found == rank.positions.end()) continue;
      const auto next = std::ranges::lower_bound(found->second, rank.position());
      if (next != found->second.end() && *next > rank.position()) least = std::min(least, *next - rank.position());
      if (least == 1) break;
    }
    return least;
  }

  /// How far these messages are ahead of their other ends. It keeps in step the ranks that have no call in common.
  double lead(const std::vector<int>& members) const {
    double sum = 0;
    for (const int member : members) {
      const Call& head = ranks_[member].head();
      const Call& call = head.kind == Kind::wait ? (*ranks_[member].calls)[head.partner] : head;
      if (call.is_message()) sum += call.partner - peer_of(member, call).position();
    }
    return sum / std::ssize(members);
  }

  std::vector<int> choose() const {
    std::map<std::pair<int, int>, std::vector<int>> candidates;
    for (int member = 0; member < population_.size(); ++member) {
      const Rank& rank = ranks_[member];
      const int request = rank.head().kind == Kind::wait ? rank.operations[rank.head().partner] : none;
      candidates[{rank.tokens[rank.position()], request}].push_back(member);
    }
    std::vector<int> best;
    std::pair<int, double> best_score;
    for (auto& [key, members] : candidates) {
      keep_ready(members);
      if (members.empty()) continue;
      const auto score =
          candidates.size() == 1 ? best_score : std::pair(distance_for_others(key.first), -lead(members));
      if (!best.empty() && score <= best_score) continue;
      best = std::move(members);
      best_score = score;
    }
    if (best.empty())
      refuse("the ranks call collectives on overlapping communicators in different orders, which a graph cannot say");
    return best;
  }

  void emit(const std::vector<int>& members) {
    const int number = std::ssize(operations_);
    const Rank& model = ranks_[members.back()];
    Operation& operation = operations_.emplace_back(Operation{model.head()});
    const Call& call = operation.call;
    if (call.site != none)
      operation.site = population_.traces[population_.members[members.back()].trace].sites[call.site];
    if (call.kind == Kind::wait) operation.back = number - model.operations[call.partner];
    operation.parts.reserve(members.size());
    for (const int member : members) {
      const Call& own = ranks_[member].head();
      operation.parts.push_back({member, own.peer, own.kind == Kind::collective ? own.group : 0, own.tag, own.bytes});
      operation.call.is_buffered = operation.call.is_buffered || own.is_buffered;
      ranks_[member].operations.push_back(number);
    }
  }

  void note_partners() {
    for (int member = 0; member < population_.size(); ++member) {
      const Rank& rank = ranks_[member];
      for (int position = 0; position < rank.position(); ++position) {
        const Call& call = (*rank.calls)[position];
        if (!call.is_message()) continue;
        bool& is_in_largest =
            operations_[rank.operations[position]].partners[peer_of(member, call).operations[call.partner]];
        is_in_largest = is_in_largest || population_.members[member].trace == population_.largest();
      }
    }
  }

  /// Calls `visit` with each call's member, and the first and last operation before which its work could be done.
  template <class Visit>
  void for_each_gap(Visit visit) const {
    for (int member = 0; member < population_.size(); ++member) {
      const Rank& rank = ranks_[member];
      for (int position = 0; position < rank.position(); ++position) {
        const Call& call = (*rank.calls)[position];
        if (call.work > 0)
          visit(member, call, position == 0 ? 0 : rank.operations[position - 1] + 1, rank.operations[position]);
      }
    }
  }

  /// A rank that lacks some operations could do its work before any of them. It does it where most others do theirs.
  void place_work() {
    std::vector<std::int64_t> weights(operations_.size() + 1);
    for_each_gap([&](int /*member*/, const Call& call, int first, int last) {
      const std::int64_t weight = std::llround(std::min(call.work, 1e4) * 1e7);
      weights[first] += weight;
      weights[last + 1] -= weight;
    });
    std::partial_sum(weights.begin(), weights.end(), weights.begin());
    for_each_gap([&](int member, const Call& call, int first, int last) {
      Operation& chosen =
          operations_[std::max_element(weights.begin() + first, weights.begin() + last + 1) - weights.begin()];
      chosen.work.resize(population_.size());
      chosen.work[member] = call.work;
      chosen.polls += 1.0 * call.polls / population_.size();
    });
  }

  const Population& population_;
  Likeness likeness_;
  std::vector<Rank> ranks_;
  std::map<Shape, int> tokens_;
  std::vector<Operation> operations_;
};

}  // namespace

Population::Population(std::span<const Trace> traces, GridLaw law) : traces(traces), law(std::move(law)) {
  for (int trace = 0; trace < std::ssize(traces); ++trace) {
    first_members.push_back(size());
    for (int rank = 0; rank < traces[trace].ranks(); ++rank) members.push_back({trace, rank});
  }
}

std::vector<Operation> merge_ranks(const Population& population, Likeness likeness) {
  return Merger(population, likeness).merge();
}

}  // namespace overlapsim::recorded
