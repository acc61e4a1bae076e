#include "schedules/graph/group_maker.hpp"

#include <algorithm>
#include <cmath>

#include "base/limits.hpp"
#include "schedules/graph/edge_file.hpp"
#include "schedules/graph/mesh.hpp"
#include "schedules/graph/task_form.hpp"

namespace overlapsim {
namespace {

void check_edge_count(double edges, const Value& place) {
  if (edges <= limits::listed_operations) return;
  place.fail(
      "the listed messages are past the limit of {}. For an even all-to-all, give bytes that name no rank or peer",
      limits::listed_operations);
}

}  // namespace

int GroupMaker::split_by_value(const Value& group, const RankSet& runners) {
  const int ranks = graph_.ranks.size();
  std::vector<double> values;
  if (group.is_text()) {
    ranks_.check_names(group);
    values = ranks_.values_of(group, 0);
  } else {
    for (const Value& item : group.items()) values.push_back(item.number(-unlimited, unlimited));
    if (!group.is_list()) values.resize(ranks, values.front());
    if (std::ssize(values) != ranks) group.fail("give a value for each of the {} ranks, or an expression", ranks);
  }
  std::map<double, int> numbers;
  std::vector<int> colours(ranks, none);
  for (const int rank : runners) {
    if (values[rank] != std::floor(values[rank]))
      group.fail("rank {} gets {}, which is no whole number: use floor, as in \"floor(rank / 4)\"", rank, values[rank]);
    colours[rank] = numbers.try_emplace(values[rank], numbers.size()).first->second;
  }
  Groups groups(std::move(colours));
  const auto known = std::ranges::find(graph_.splits, groups.colours(), &Groups::colours);
  const auto split = static_cast<int>(known - graph_.splits.begin());
  if (known == graph_.splits.end()) graph_.splits.push_back(std::move(groups));
  return split;
}

std::vector<Edges::Row> GroupMaker::rows_by_expression(const Value& bytes, const Groups& groups,
                                                       const RankSet& runners) {
  double pairs = 0;
  for (const int rank : runners) pairs += groups.size(groups.group_of(rank));
  if (pairs > limits::alltoallv_pairs) {
    bytes.fail(R"({:.3g} pairs are past the limit of {:.3g}: use "neighbours", or bytes that name no rank or peer)",
               pairs, limits::alltoallv_pairs);
  }
  std::vector<Edges::Row> rows;
  if (runners.empty()) return rows;
  RankScope::Visit visit(ranks_, runners.front(), true);
  visit.set_peer(groups.members(groups.group_of(runners.front())).back());
  const auto check_pair = [&](int rank, int peer) {
    visit.go_to(rank);
    visit.set_peer(peer);
    try {
      ranks_.scope().quantity(bytes, Dimension::size);
    } catch (const InputError& error) {
      refuse("from rank {} to {}, {}", rank, peer, error.what());
    }
  };
  const auto evaluate = ranks_.scope().compile(bytes);
  for (const int rank : runners) {
    visit.go_to(rank);
    for (const int peer : groups.members(groups.group_of(rank))) {
      visit.set_peer(peer);
      const double size = peer == rank ? 0 : evaluate();
      if (size == 0) continue;
      if (rows.empty() || !(size > 0 && size <= limits::largest_quantity)) check_pair(rank, peer);
      rows.push_back({rank, peer, size});
    }
    check_edge_count(edges_ + std::ssize(rows), bytes);
  }
  return rows;
}

std::vector<Edges::Row> GroupMaker::rows_of(const Value& object, const Groups* groups, const RankSet& runners) {
  Scope& scope = ranks_.scope();
  if (const auto file = object.find("file")) return read_edge_file(file->text(), graph_.ranks.size());
  std::vector<Edges::Row> rows;
  if (const auto list = object.find("edges")) {
    for (const Value& row : list->items()) {
      const std::vector<Value> cells = row.items();
      if (cells.size() != 3) row.fail("write [from, to, bytes]");
      const int last = graph_.ranks.size() - 1;
      rows.push_back({scope.count(cells[0], 0, last), scope.count(cells[1], 0, last),
                      cells[2].is_text() ? scope.quantity(cells[2], Dimension::size)
                                         : cells[2].number(0, limits::largest_quantity)});
    }
    return rows;
  }
  if (groups != nullptr) return rows_by_expression(object.at("bytes"), *groups, runners);
  Mesh mesh{.parts = static_cast<int>(runners.size()),
            .neighbours = scope.number(object.at("count"), 0, limits::mesh_neighbours),
            .bytes = scope.quantity(object.at("bytes"), Dimension::size)};
  if (const auto dimensions = object.find("dimensions")) mesh.dimensions = scope.count(*dimensions, 2, 3);
  if (const auto seed = object.find("seed")) mesh.seed = scope.count(*seed, 0, limits::steps);
  check_edge_count(edges_ + mesh.parts * mesh.neighbours, object);
  rows = mesh_edges(mesh);
  for (Edges::Row& row : rows) row = {runners[row.from], runners[row.to], row.bytes};
  return rows;
}

void GroupMaker::check_ends(const std::vector<Edges::Row>& rows, const Value& object, const Groups* groups,
                            const RankSet& runners) const {
  std::vector<bool> runs(graph_.ranks.size());
  for (const int rank : runners) runs[rank] = true;
  for (const Edges::Row& row : rows) {
    if (!runs[row.from] || !runs[row.to])
      object.fail(R"(rank {} sends to rank {}, but "only" leaves out rank {})", row.from, row.to,
                  runs[row.to] ? row.from : row.to);
    if (groups != nullptr && groups->group_of(row.from) != groups->group_of(row.to))
      object.fail("rank {} sends to rank {}, which is in another group", row.from, row.to);
  }
}

void GroupMaker::complete(Collective& collective, const Value& object, const RankSet* runners) {
  const auto ranks = [&]() -> const RankSet& { return runners != nullptr ? *runners : *ranks_.all(); };
  if (const auto group = object.find("group")) {
    const auto [known, is_new] = split_by_key_.try_emplace({ranks_.key_of(*group), runners});
    if (is_new) known->second = split_by_value(*group, ranks());
    collective.grouping.split = known->second;
  }
  if (!takes_edges(collective)) return;
  if (const auto bytes = object.find("bytes"); bytes && collective.is_vector && !ranks_.varies(*bytes)) {
    collective.bytes = ranks_.scope().quantity(*bytes, Dimension::size);
    return;
  }
  std::string key = op_name(collective);
  for (const char* name : {"file", "edges", "bytes", "count", "dimensions", "seed"}) {
    if (const auto value = object.find(name)) key += name + ranks_.key_of(*value);
  }
  const auto [known, is_new] = edges_by_key_.try_emplace({key, runners, collective.grouping}, graph_.edge_lists.size());
  if (is_new) {
    const auto groups = collective.is_vector ? std::make_unique<Groups>(graph_.groups(collective.grouping)) : nullptr;
    std::vector<Edges::Row> rows = rows_of(object, groups.get(), ranks());
    check_edge_count(edges_ += std::ssize(rows), object);
    check_ends(rows, object, groups.get(), ranks());
    ranks_.count_table(object);
    auto edges = std::make_shared<Edges>(std::move(rows), graph_.ranks.size(), groups.get());
    edges->grouping = collective.grouping;
    graph_.edge_lists.push_back(std::move(edges));
  }
  collective.grouping = {.edges = known->second};
  collective.bytes = graph_.edge_lists[known->second]->mean_bytes();
}

}  // namespace overlapsim
