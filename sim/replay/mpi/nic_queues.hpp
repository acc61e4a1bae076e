#pragma once

#include <cstdint>
#include <functional>
#include <queue>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/limits.hpp"
#include "replay/shortcuts/representative.hpp"

namespace overlapsim {

/// Lets a rank's sends on one NIC move one at a time, as LogGOPSim does. Of those that may leave, the one that was
/// posted first goes next. That is judged at the end of an instant, so the order of the receivers cannot matter.
class NicQueues {
 public:
  void join(Representative who, int nic, std::uint64_t post_number, int message) {
    queues_[key_of(who, nic)].waiting.emplace(post_number, message);
    changed_.push_back(key_of(who, nic));
  }

  /// The message that had the NIC has arrived.
  void release(Representative who, int nic) {
    queues_[key_of(who, nic)].is_busy = false;
    changed_.push_back(key_of(who, nic));
  }

  /// Calls `start` with each message whose turn has come.
  template <class Start>
  void serve(Start start) {
    for (const std::size_t key : changed_) {
      const auto entry = queues_.find(key);
      if (entry == queues_.end() || entry->second.is_busy) continue;
      Queue& queue = entry->second;
      if (queue.waiting.empty()) {
        queues_.erase(entry);
        continue;
      }
      queue.is_busy = true;
      start(queue.waiting.top().second);
      queue.waiting.pop();
    }
    changed_.clear();
  }

 private:
  using Waiting = std::pair<std::uint64_t, int>;

  struct Queue {
    std::priority_queue<Waiting, std::vector<Waiting>, std::greater<>> waiting;
    bool is_busy = false;
  };

  static std::size_t key_of(Representative who, int nic) { return index_of(who) * limits::goal_nics + nic; }

  std::unordered_map<std::size_t, Queue> queues_;
  std::vector<std::size_t> changed_;
};

}  // namespace overlapsim
