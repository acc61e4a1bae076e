#pragma once

#include <vector>

namespace overlapsim::testing {

/// A directed graph with capacities.
class FlowNetwork {
 public:
  int add_vertex();
  void add_edge(int from, int to, double capacity);

  /// The most that can pass if each source has `each` for each sink.
  double max_flow(const std::vector<int>& sources, const std::vector<int>& sinks, double each) const;

 private:
  struct Edge {
    int to;
    double room;
  };

  double push(int from, int sink, double amount, std::vector<bool>& is_seen);

  std::vector<Edge> edges_;  ///< Each is followed by its reverse.
  std::vector<std::vector<int>> edges_from_;
};

}  // namespace overlapsim::testing
