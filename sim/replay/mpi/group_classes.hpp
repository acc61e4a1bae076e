#pragma once

#include <map>
#include <memory>
#include <vector>

#include "collectives/rounds.hpp"
#include "graph/groups.hpp"
#include "replay/hardware/network.hpp"

namespace overlapsim {

/// What one round takes of the machine.
struct RoundLoad {
  Footprint footprint;
  std::vector<Use> streams;
};

/// The groups along one set of axes, one from each class of groups that are alike, with the loads of their rounds.
class GroupClasses {
 public:
  /// `kept_uses` is shared by all channels: it counts what they hold on to.
  GroupClasses(Context& context, Network& network, AxisSet axes, std::size_t& kept_uses);

  int count() const { return static_cast<int>(classes_.size()); }
  int group_size() const { return groups_.size(); }
  int class_of(Representative who) const { return class_of_[who]; }
  std::span<const Representative> representatives(int id) const { return representatives_.of(id); }

  const Grid& grid(int id, Algorithm algorithm) { return line_up(id, algorithm).formation.grid; }
  std::shared_ptr<const RoundLoad> load(int id, Algorithm algorithm, const Pattern& pattern);

 private:
  struct LineUp {
    Formation formation;
    std::vector<int> senders;  ///< Places: one member for each representative, sorted by node.
    std::map<Pattern, std::shared_ptr<const RoundLoad>> loads;
  };

  LineUp& line_up(int id, Algorithm algorithm);
  RoundLoad find_load(const LineUp& line_up, const Pattern& pattern);

  Context& context_;
  Network& network_;
  Groups groups_;
  std::size_t& kept_uses_;
  ByRepresentative<int> class_of_;
  Lists<Representative> representatives_;
  std::vector<std::map<Algorithm, LineUp>> classes_;
};

}  // namespace overlapsim
