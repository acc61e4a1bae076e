#pragma once

#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace overlapsim {

/// A list of items for each of many keys, in two flat arrays.
template <class Item>
class Lists {
 public:
  Lists() = default;

  /// From (key, item) pairs. Items keep their order.
  Lists(int keys, const std::vector<std::pair<int, Item>>& pairs) : items_(pairs.size()) {
    if (pairs.empty()) return;
    starts_.resize(keys + 2);
    for (const auto& [key, item] : pairs) ++starts_[key + 2];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (const auto& [key, item] : pairs) items_[starts_[key + 1]++] = item;
  }

  std::span<const Item> of(int key) const {
    if (items_.empty()) return {};
    return {items_.data() + starts_[key], items_.data() + starts_[key + 1]};
  }

 private:
  std::vector<int> starts_;
  std::vector<Item> items_;
};

}  // namespace overlapsim
