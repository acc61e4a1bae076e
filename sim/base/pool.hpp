#pragma once

#include <vector>

namespace overlapsim {

/// Short-lived objects under small reusable numbers. A reused object keeps its old contents, and so its buffers.
template <class T>
class Pool {
 public:
  /// Invalidates references into the pool.
  int take() {
    if (spare_.empty()) {
      items_.emplace_back();
      return static_cast<int>(items_.size()) - 1;
    }
    const int id = spare_.back();
    spare_.pop_back();
    return id;
  }
  void give_back(int id) { spare_.push_back(id); }
  int in_use() const { return static_cast<int>(items_.size() - spare_.size()); }
  /// With those that were given back.
  const std::vector<T>& all() const { return items_; }
  T& operator[](int id) { return items_[id]; }
  const T& operator[](int id) const { return items_[id]; }

 private:
  std::vector<T> items_;
  std::vector<int> spare_;
};

}  // namespace overlapsim
