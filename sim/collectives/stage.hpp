#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "collectives/pattern.hpp"
#include "machine/platform.hpp"

namespace overlapsim {

/// A member posts all its messages of a round, waits for them, does its local work, and goes on.
struct Round {
  Pattern pattern;
  double bytes = 0;
  bool reduces = false;     ///< Each member combines what it receives with its own.
  double copied_bytes = 0;  ///< That each member shuffles in its memory.
  int copied_blocks = 0;    ///< That it puts into their places one by one.
  bool packs = false;       ///< Its message is gathered from blocks that lie apart.

  /// Of a member whose incoming messages have shares that add up to `received`.
  double local_seconds(double received, const MpiSpec& mpi) const {
    return (reduces ? received * bytes / mpi.reduce_bandwidth : 0) + copied_bytes / mpi.copy_bandwidth +
           copied_blocks * mpi.copy_overhead + (packs ? mpi.pack_latency : 0);
  }
};

/// How a team's places can be renumbered without changing any round. Folding relies on it.
enum class Symmetry { any, rotation, even_rotation, exclusive_or, box, listed, none };

/// Which of a group's members form the teams of a stage.
enum class Level {
  group,
  box,   ///< The group, in the order of a box.
  node,  ///< Its members on one node. The first is their leader.
  leaders,
  handover  ///< The root, and the leader of its node.
};

/// Some rounds of a collective, within each team of one level.
struct Stage {
  int rounds = 0;
  std::function<Round(int)> round{};
  Symmetry symmetry = Symmetry::none;
  double sends = 0;  ///< Of the mean member, at most.

  /// In a tree, a member can be done before others have begun. Otherwise each needs something from all.
  bool is_tree = false;
  /// All rounds but the first and the last differ in their partners alone, so a sample can stand for them.
  bool is_series = false;
  /// Each member only passes on what its one predecessor sent.
  bool is_ring = false;
  /// The network runs the rounds by itself, once all members have entered.
  bool is_offloaded = false;
  /// The rounds that a place has a part in, from the first up to the second. Empty if they must be searched.
  std::function<std::pair<int, int>(int)> active_rounds{};

  Level level = Level::group;
  double share_of_members = 1;  ///< Of the group, that are in its teams.
  int slot = 0;                 ///< Tells it from the other stages of its collective, alike for all members of a team.

  std::pair<int, int> rounds_of(int place) const { return active_rounds ? active_rounds(place) : std::pair(0, rounds); }
};

using Stages = std::vector<Stage>;

}  // namespace overlapsim
