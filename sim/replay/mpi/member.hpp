#pragma once

#include "base/pool.hpp"
#include "replay/context.hpp"

namespace overlapsim {

/// A rank's way through one collective call.
struct Member {
  Call call;  ///< Its cause follows the rounds.
  const Stage* stage = nullptr;
  const Stage* end = nullptr;  ///< Of its plan.
  Team team;
  bool has_begun = false;  ///< Whether it has had a part in any round.
};

/// The members that are in a collective now.
struct Members {
  Member& operator[](int id) { return pool[id]; }

  Pool<Member> pool;
  std::vector<int> done_with_stage;
};

}  // namespace overlapsim
