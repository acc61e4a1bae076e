#pragma once

#include <cstddef>
#include <vector>

namespace overlapsim {

/// A rank that is simulated, and stands for all ranks that are like it. These are numbered from 0 among themselves,
/// so one is no MPI rank: Folding turns each into the other.
enum class Representative : int { nobody = -1 };

inline std::size_t index_of(Representative representative) { return static_cast<std::size_t>(representative); }

/// One value for each representative.
template <class T>
class ByRepresentative {
 public:
  ByRepresentative() = default;
  explicit ByRepresentative(int count, const T& value = T()) : values_(count, value) {}

  decltype(auto) operator[](Representative representative) { return values_[index_of(representative)]; }
  decltype(auto) operator[](Representative representative) const { return values_[index_of(representative)]; }
  bool empty() const { return values_.empty(); }
  auto begin() const { return values_.begin(); }
  auto end() const { return values_.end(); }

 private:
  std::vector<T> values_;
};

}  // namespace overlapsim
