// Whether each algorithm gets the right data to every rank. A plan says who sends how much to whom, and in what order.
// Spread out over time that is a flow network, in which every rank's data must be able to reach all who need it.

#include <algorithm>
#include <bitset>
#include <map>

#include "collectives/lowering.hpp"
#include "max_flow.hpp"
#include "support.hpp"

namespace overlapsim::testing {
namespace {

constexpr int largest_group = 40;
constexpr double payload = 1000;

class Delivery {
 public:
  Delivery(const Lowering::Kind& kind, int ranks) : heard_of_(ranks) {
    std::map<std::pair<int, int>, Posts> rounds;  // By slot and round.
    for (int rank = 0; rank < ranks; ++rank) {
      starts_.push_back(network_.add_vertex());
      heard_of_[rank].set(rank);
      for (const Stage& stage : kind.plan_of(rank).stages) {
        const std::optional<Team> team = kind.team_of(rank, stage);
        if (!team) continue;
        const auto [first, end] = stage.rounds_of(team->place);
        for (int number = first; number < end; ++number) {
          const Round round = stage.round(number);
          Posts& posts = rounds[{stage.slot, number}];
          for (const auto& [peer, share] : round.pattern.sends(team->place))
            posts.sends.emplace_back(rank, team->rank_at(peer), round.bytes * share);
          for (const auto& [peer, share] : round.pattern.receives(team->place))
            posts.receives.emplace_back(team->rank_at(peer), rank, round.bytes * share);
        }
      }
    }
    ends_ = starts_;
    for (auto& entry : rounds) add_round(entry.second);
  }

  bool have_all_heard_of_all() const {
    return std::all_of(heard_of_.begin(), heard_of_.end(),
                       [&](const auto& ranks) { return ranks.count() == heard_of_.size(); });
  }

  /// `none` stands for every rank.
  void expect(int from, int to, double bytes_a_pair) const {
    const std::vector<int> sources = from == none ? starts_ : std::vector{starts_[from]};
    const std::vector<int> sinks = to == none ? ends_ : std::vector{ends_[to]};
    EXPECT_THAT(network_.max_flow(sources, sinks, bytes_a_pair),
                close_to(bytes_a_pair * sources.size() * sinks.size(), 1e-6))
        << "from " << from << " to " << to;
  }

 private:
  struct Posts {
    std::vector<std::tuple<int, int, double>> sends;
    std::vector<std::tuple<int, int, double>> receives;
  };

  void add_round(Posts& posts) {
    std::sort(posts.sends.begin(), posts.sends.end());
    std::sort(posts.receives.begin(), posts.receives.end());
    EXPECT_EQ(posts.sends, posts.receives);
    const std::vector<int> before = ends_;
    const auto heard_before = heard_of_;
    for (const auto& [from, to, bytes] : posts.sends) {
      EXPECT_NE(from, to);
      if (ends_[to] == before[to]) {
        ends_[to] = network_.add_vertex();
        network_.add_edge(before[to], ends_[to], unlimited);
      }
      network_.add_edge(before[from], ends_[to], bytes);
      heard_of_[to] |= heard_before[from];
    }
  }

  FlowNetwork network_;
  std::vector<int> starts_;
  std::vector<int> ends_;
  std::vector<std::bitset<largest_group>> heard_of_;
};

void expect_delivery(const Delivery& delivery, CollectiveOp op, int ranks, int root) {
  using enum CollectiveOp;
  EXPECT_TRUE(has_root(op) || delivery.have_all_heard_of_all());
  if (op == gather) delivery.expect(none, root, payload);
  if (op == scatter) delivery.expect(root, none, payload);
  for (int rank = 0; rank < ranks; ++rank) {
    if (op == bcast) delivery.expect(root, rank, payload);
    if (op == reduce) delivery.expect(rank, root, payload);
    if (op == allgather || op == alltoall) delivery.expect(none, rank, payload);
    if (op == alltoall || op == reduce_scatter) delivery.expect(rank, none, op == alltoall ? payload : payload / ranks);
    if (op != allreduce) continue;
    for (const int from : {0, (rank + 1) % ranks, (rank + ranks / 2) % ranks}) delivery.expect(from, rank, payload);
  }
}

TEST(Delivery, EveryAlgorithmServesEveryRankOfEveryGroupUpTo40) {
  for (int ranks = 1; ranks <= largest_group; ++ranks) {
    // Three ranks a node leave the last node part empty for most sizes.
    const Simulation job =
        prepare(graph(std::to_string(ranks), R"({"op": "barrier"})", {"job.ranks_per_node=3", "job.threads=1"}));
    Lowering lowering(job.schedule.graph, job.platform, job.placement);
    for (const auto& [op_text, op] : collective_op_names) {
      for (const auto& [name, algorithm] : algorithms_of(op)) {
        SCOPED_TRACE(fmt::format("{} {} on {} ranks", op_text, name, ranks));
        const int root = has_root(op) && ranks % 3 > 0 ? ranks / 2 : 0;
        const Task task{
            Collective{.op = op, .bytes = payload, .algorithm = algorithm, .root = root, .segment = payload / 3}};
        expect_delivery(Delivery(lowering.lower(task), ranks), op, ranks, root);
      }
    }
  }
}

}  // namespace
}  // namespace overlapsim::testing
