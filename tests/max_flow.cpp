#include "max_flow.hpp"

#include <algorithm>
#include <limits>

namespace overlapsim::testing {

int FlowNetwork::add_vertex() {
  edges_from_.emplace_back();
  return static_cast<int>(edges_from_.size()) - 1;
}

void FlowNetwork::add_edge(int from, int to, double capacity) {
  edges_from_[from].push_back(static_cast<int>(edges_.size()));
  edges_.push_back({to, capacity});
  edges_from_[to].push_back(static_cast<int>(edges_.size()));
  edges_.push_back({from, 0});
}

double FlowNetwork::push(int from, int sink, double amount, std::vector<bool>& is_seen) {
  if (from == sink) return amount;
  is_seen[from] = true;
  for (const int id : edges_from_[from]) {
    if (edges_[id].room < 1e-9 || is_seen[edges_[id].to]) continue;
    const double pushed = push(edges_[id].to, sink, std::min(amount, edges_[id].room), is_seen);
    if (pushed == 0) continue;
    edges_[id].room -= pushed;
    edges_[id ^ 1].room += pushed;
    return pushed;
  }
  return 0;
}

double FlowNetwork::max_flow(const std::vector<int>& sources, const std::vector<int>& sinks, double each) const {
  FlowNetwork rest = *this;
  const int source = rest.add_vertex();
  const int sink = rest.add_vertex();
  for (const int vertex : sources) rest.add_edge(source, vertex, each * static_cast<double>(sinks.size()));
  for (const int vertex : sinks) rest.add_edge(vertex, sink, each * static_cast<double>(sources.size()));
  for (double total = 0;;) {
    std::vector<bool> is_seen(rest.edges_from_.size());
    const double pushed = rest.push(source, sink, std::numeric_limits<double>::infinity(), is_seen);
    if (pushed == 0) return total;
    total += pushed;
  }
}

}  // namespace overlapsim::testing
