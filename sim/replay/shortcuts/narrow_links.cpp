#include "replay/shortcuts/narrow_links.hpp"

#include <algorithm>
#include <vector>

namespace overlapsim {
namespace {

/// A narrow link between switches holds up a few ranks of the job, but in a slice it holds up all that stand for them.
/// So it may be only so many times as busy as a node's link.
constexpr double most_narrowness = 1.25;

/// For how long one step's faces keep the links busy.
class LinkTimes final : private LinkSink {
 public:
  explicit LinkTimes(const Setup& setup) : setup_(setup) {
    const Topology& topology = setup.topology();
    for (const LinkKind& kind : topology.kinds()) bytes_.emplace_back(ceil_div(topology.nodes().size(), kind.span));
    for (int rank = 0; rank < setup.graph.ranks.size(); ++rank) {
      for (const Task& task : setup.graph.program(rank)) {
        const int peer = task.is<Exchange>() ? task.destination(setup.graph.ranks, rank) : none;
        if (peer != none && setup.node_of(peer) != setup.node_of(rank))
          topology.route(setup.node_of(rank), setup.node_of(peer), task.sent_bytes(rank), *this);
      }
    }
  }

  /// Of the links between switches, or else of the nodes' own.
  double longest(bool joins_switches) const {
    double seconds = 0;
    for (int index = 0; index < std::ssize(bytes_); ++index) {
      const LinkKind& kind = setup_.topology().kinds()[index];
      if (kind.joins_switches != joins_switches) continue;
      const double share = joins_switches ? 1 - setup_.placement.tenancy.load_on(index, 0) : 1;
      seconds = std::max(seconds, std::ranges::max(bytes_[index]) / (kind.bandwidth * kind.parallel * share));
    }
    return seconds;
  }

 private:
  void add(Link link, double bytes) override {
    bytes_[link.kind][link.node / setup_.topology().kinds()[link.kind].span] += bytes;
  }

  const Setup& setup_;
  std::vector<std::vector<double>> bytes_;  ///< By kind and owner. With adaptive routes, each has one link of a kind.
};

}  // namespace

bool has_narrow_links(const Setup& setup) {
  const LinkTimes times(setup);
  return times.longest(true) > most_narrowness * times.longest(false);
}

}  // namespace overlapsim
