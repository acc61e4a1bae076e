#include "inference/trees.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "recording/matching.hpp"

namespace overlapsim::recorded {
namespace {

/// A child may send so many messages in a row, such as a count and then the data. Each makes a collective.
constexpr int most_width = 4;

/// The calls of one rank in a tree, which stand in a row.
struct Branch {
  int rank;
  int first;
  int count;
  int spare = 0;  ///< The calls after those, whose results nobody uses.
};

class TreeFinder {
 public:
  TreeFinder(Trace& trace, bool may_round)
      : trace_(trace), may_round_(may_round), collectives_before_(trace.ranks()), free_from_(trace.ranks()) {
    for (int rank = 0; rank < trace.ranks(); ++rank) {
      int count = 0;
      for (const Call& call : trace.calls[rank]) {
        collectives_before_[rank].push_back(count);
        count += call.kind == Kind::collective && is_on_all(call) ? 1 : 0;
      }
    }
  }

  void convert_all() {
    for (int first = 0; first < std::ssize(trace_.calls.front()); first = std::max(first + 1, free_from_.front())) {
      const Call& start = trace_.calls.front()[first];
      if (!start.is_message()) continue;
      is_inward_ = start.kind == Kind::receive;
      const auto is_alike = [&](const Call& call) { return call.kind == start.kind && call.peer == start.peer; };
      for (width_ = 1; width_ < most_width && is_alike(trace_.calls.front()[first + width_]);) ++width_;
      for (const Algorithm algorithm : {Algorithm::linear, Algorithm::binomial}) {
        algorithm_ = algorithm;
        branches_.clear();
        if (!add_branch({0, first, width_ * children(0)})) continue;
        if (may_round_ || is_even()) convert();
        break;
      }
    }
  }

 private:
  bool is_on_all(const Call& call) const { return std::ssize(trace_.groups[call.group]) == trace_.ranks(); }

  /// Whether the last rank too has messages from all others, as in a halo on very few ranks.
  bool is_dense() const {
    std::set<int> peers;
    for (const Call& call : trace_.calls.back()) {
      if (call.is_message()) peers.insert(call.peer);
    }
    return std::ssize(peers) == trace_.ranks() - 1;
  }

  int parent(int rank) const { return algorithm_ == Algorithm::linear ? 0 : rank & (rank - 1); }

  int children(int rank) const {
    if (algorithm_ == Algorithm::linear) return rank == 0 ? trace_.ranks() - 1 : 0;
    const int reach = rank == 0 ? trace_.ranks() : std::min(rank & -rank, trace_.ranks() - rank);
    return static_cast<int>(std::bit_width(static_cast<unsigned>(reach - 1)));
  }

  /// In mpi4py's reductions of objects, each message is a count and then the data, and a rank goes on through the
  /// higher bits after it has sent its own result.
  int spare_calls(int rank, int first) const {
    const Calls& calls = trace_.calls[rank];
    int position = first;
    for (int bit = 2 * (rank & -rank); rank > 0 && bit < trace_.ranks(); bit *= 2) {
      for (int place = 0; place < width_ && (rank ^ bit) < trace_.ranks(); ++place, ++position) {
        const Call& call = calls[position];
        if (call.kind != ((rank & bit) != 0 ? Kind::send : Kind::receive) || call.is_request ||
            call.peer != (rank ^ bit))
          return 0;
      }
    }
    return position - first;
  }

  /// All must stand at one place among the collectives. A small halo looks like a tree, but its leaves have more peers.
  bool add_branch(Branch branch) {
    const Calls& calls = trace_.calls[branch.rank];
    const int end = branch.first + branch.count;
    if (branch.first < free_from_[branch.rank] || end >= std::ssize(calls)) return false;
    if (!branches_.empty() &&
        collectives_before_[branch.rank][branch.first] != collectives_before_[0][branches_.front().first])
      return false;
    if (algorithm_ == Algorithm::binomial && is_inward_ && width_ == 2 && may_round_)
      branch.spare = spare_calls(branch.rank, end);
    branches_.push_back(branch);
    const int own = branch.rank == 0 ? none : (is_inward_ ? end - width_ : branch.first);
    std::vector<int> seen;
    for (int position = branch.first; position < end; ++position) {
      const Call& call = calls[position];
      const int place = (position - branch.first) % width_;
      const Call& lead = calls[position - place];
      if (!call.is_message() || call.is_request || !is_on_all(call) || call.kind != lead.kind ||
          call.peer != lead.peer || call.partner != lead.partner + place)
        return false;
      if (position == own || place > 0) continue;
      if ((call.kind == Kind::receive) != is_inward_ || call.peer == 0 || parent(call.peer) != branch.rank)
        return false;
      seen.push_back(call.peer);
      const int count = width_ * (children(call.peer) + 1);
      if (!add_branch({call.peer, is_inward_ ? call.partner + width_ - count : call.partner, count})) return false;
    }
    std::ranges::sort(seen);
    const auto is_another = [&](int position) {
      const Call& call = calls[std::max(0, position)];
      return call.kind == calls[own].kind && !call.is_request && call.peer != calls[own].peer;
    };
    return std::ranges::adjacent_find(seen) == seen.end() &&
           (own == none || branch.spare > 0 || (algorithm_ == Algorithm::linear && !is_dense_) ||
            !(is_another(own - 1) || is_another(own + width_)));
  }

  bool is_even() const {
    std::vector<std::set<double>> sizes(width_);
    for (const Branch& branch : branches_) {
      for (int offset = 0; offset < branch.count; ++offset) {
        const Call& call = trace_.calls[branch.rank][branch.first + offset];
        if (call.kind == Kind::send) sizes[offset % width_].insert(call.bytes);
      }
    }
    return std::ranges::all_of(sizes, [](const std::set<double>& each) { return each.size() == 1; });
  }

  void convert() {
    std::vector<double> bytes(width_);
    for (const auto& [rank, first, count, spare] : branches_) {
      if (spare > 0) trace_.changed["a reduction by hand, less its needless calls"] += spare;
      for (int position = first; position < first + count + spare; ++position) {
        if (position < first + count)
          bytes[(position - first) % width_] += trace_.calls[rank][position].bytes / (trace_.ranks() - 1);
        trace_.calls[rank][position].is_void = true;
      }
    }
    using enum CollectiveOp;
    const CollectiveOp op =
        algorithm_ == Algorithm::linear ? (is_inward_ ? gather : scatter) : (is_inward_ ? reduce : bcast);
    for (const auto& [rank, first, count, spare] : branches_) {
      for (int place = 0; place < width_; ++place) {
        Call& call = trace_.calls[rank][first + place];
        call = {.kind = Kind::collective,
                .op = op,
                .algorithm = algorithm_,
                .peer = 0,
                .group = call.group,
                .site = call.site,
                .polls = call.polls,
                .bytes = bytes[place],
                .work = call.work};
      }
      free_from_[rank] = first + count + spare;
    }
  }

  Trace& trace_;
  bool may_round_;
  bool is_dense_ = is_dense();
  std::vector<std::vector<int>> collectives_before_;
  std::vector<int> free_from_;  ///< By rank: past its last tree.
  Algorithm algorithm_ = Algorithm::linear;
  bool is_inward_ = true;
  int width_ = 1;
  std::vector<Branch> branches_;
};

}  // namespace

void find_trees(Trace& trace, bool may_round) {
  if (trace.ranks() < 3) return;
  TreeFinder(trace, may_round).convert_all();
  match_messages(trace);
}

}  // namespace overlapsim::recorded
