#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <vector>

namespace overlapsim {

/// A radix heap (Ahuja, Mehlhorn, Orlin and Tarjan, JACM 37, 1990). Time never runs back, so an event can be filed
/// by the first digit in which its date differs from the last one served: equal dates cost nothing to order, and
/// memory is read in sequence.
template <class Payload>
class EventQueue {
 public:
  struct Event {
    double date;
    Payload payload;
  };

  bool empty() const { return levels_ == 0 && current_.empty(); }

  /// `date` is not negative, and not before the last one served.
  void push(double date, Payload payload) {
    const auto key = std::bit_cast<std::uint64_t>(date);
    if (key == served_) {
      return append(current_, date, payload);
    }
    const unsigned level = (std::bit_width(key ^ served_) - 1) / digit_bits;
    const unsigned digit = (key >> (level * digit_bits)) % radix;
    Bucket& bucket = buckets_[level * radix + digit];
    append(bucket.events, date, payload);
    bucket.earliest = std::min(bucket.earliest, date);
    levels_ |= 1U << level;
    digits_[level] |= 1U << digit;
  }

  double last_served() const { return std::bit_cast<double>(served_); }
  double next_date() const { return current_.empty() ? buckets_[first_bucket()].earliest : current_.front().date; }

  /// Appends every event of the earliest date to `due`.
  void serve(std::vector<Event>& due) {
    if (current_.empty()) refile_first_bucket();
    due.insert(due.end(), current_.begin(), current_.end());
    current_.clear();
  }

 private:
  static constexpr unsigned digit_bits = 4;
  static constexpr unsigned radix = 1U << digit_bits;
  static constexpr unsigned level_count = 64 / digit_bits;
  static constexpr std::size_t kept_capacity = 4096;

  struct Bucket {
    std::vector<Event> events;
    double earliest = std::numeric_limits<double>::infinity();
  };

  /// Field by field: to copy an event that was just written would wait for those writes.
  static void append(std::vector<Event>& events, double date, Payload payload) {
    Event& event = events.emplace_back();
    event.date = date;
    event.payload = payload;
  }

  unsigned first_bucket() const {
    const unsigned level = std::countr_zero(levels_);
    return level * radix + std::countr_zero(digits_[level]);
  }

  void refile_first_bucket() {
    const unsigned index = first_bucket();
    Bucket& bucket = buckets_[index];
    digits_[index / radix] &= ~(1U << index % radix);
    if (digits_[index / radix] == 0) levels_ &= ~(1U << index / radix);
    served_ = std::bit_cast<std::uint64_t>(bucket.earliest);
    for (const Event& event : bucket.events) push(event.date, event.payload);
    bucket.events.clear();
    if (bucket.events.capacity() > kept_capacity) bucket.events.shrink_to_fit();
    bucket.earliest = std::numeric_limits<double>::infinity();
  }

  std::array<Bucket, level_count * radix> buckets_;
  std::array<unsigned, level_count> digits_{};
  unsigned levels_ = 0;
  std::uint64_t served_ = 0;
  std::vector<Event> current_;
};

}  // namespace overlapsim
