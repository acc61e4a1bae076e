#pragma once

#include <cstdint>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "base/pool.hpp"
#include "replay/gpus/devices.hpp"
#include "replay/hardware/resources.hpp"

namespace overlapsim {

/// Each rank's streams: the kernels and copies that its master has launched, in order, and the events between them.
class GpuStreams {
 public:
  /// What a rank's GPU is doing for it.
  struct Business {
    int kernels = 0;
    int copies = 0;
  };

  GpuStreams(Context& context, Resources& resources);

  /// The master begins a launch or a sync, which then completes as any call.
  void begin(const Call& call);
  void on_end(Token token);

  Business business(Representative who) const { return callers_.empty() ? Business() : callers_[who].business; }
  /// Kernels and copies that have ended, each with that event as its cause. The caller empties it.
  std::vector<Call>& news() { return news_; }

  /// For each stream of each rank, its launches that have not ended.
  std::vector<int> pending() const;
  /// The earliest step with a launch that has not ended; past the last if there is none.
  int oldest_step() const;

 private:
  /// A place in one of the rank's streams: so many launches there must have ended.
  struct Event {
    int stream;
    std::int64_t count;
  };

  struct Launch {
    Call call;
    boost::container::small_vector<Event, 1> events;
    int next = none;
    double began = 0;
  };

  struct Stream {
    int first = none;
    int last = none;
    std::int64_t launched = 0;
    std::int64_t ended = 0;
    bool is_running = false;
  };

  struct Caller {
    Business business;
    int pending = 0;
    Call call;             ///< That the master is in.
    bool is_held = false;  ///< In it, by a full queue or a stream that is not empty.
  };

  Stream& stream(Representative who, int index) { return streams_[index_of(who) * context_.plan.streams + index]; }
  std::int64_t& latest_launch(Representative who, int task) {
    return latest_launches_[index_of(who) * context_.plan.events + context_.plan.entries[task].event];
  }
  void go_on(Representative who);
  void enqueue(const Call& call);
  void start_due(Representative who, int cause);
  void run(int id);
  void end(int id);

  Context& context_;
  Resources& resources_;
  const GpuSpec& gpus_;
  Devices devices_;
  Pool<Launch> launches_;
  ByRepresentative<Caller> callers_;
  std::vector<Stream> streams_;
  std::vector<std::int64_t> latest_launches_;  ///< Of the tasks that others wait for: their places in their streams.
  std::vector<Call> news_;
};

}  // namespace overlapsim
