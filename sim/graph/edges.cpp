#include "graph/edges.hpp"

#include <algorithm>

namespace overlapsim {

Edges::Edges(std::vector<Row> rows, int ranks, const Groups* groups) {
  std::erase_if(rows, [](const Row& row) { return row.from == row.to; });
  count_ = std::ssize(rows);
  for (int rank = 0; rank < ranks && groups != nullptr; ++rank) {
    group_sizes_.push_back(groups->group_of(rank) == none ? 1 : groups->size(groups->group_of(rank)));
    largest_group_ = std::max(largest_group_, group_sizes_.back());
  }
  std::vector<std::pair<int, End>> ends;
  ends.reserve(rows.size());
  for (const auto& [from, to, bytes] : rows) {
    const int distance =
        groups == nullptr ? 0 : modulo(groups->place_of(to) - groups->place_of(from), group_size(from));
    ends.push_back({from, {to, distance, bytes}});
    bytes_ += bytes;
  }
  rows = {};
  if (groups != nullptr) std::ranges::stable_sort(ends, {}, [](const auto& end) { return end.second.distance; });
  sends_ = Lists<End>(ranks, ends);
  for (auto& [rank, end] : ends) std::swap(rank, end.peer);
  receives_ = Lists<End>(ranks, ends);
}

}  // namespace overlapsim
