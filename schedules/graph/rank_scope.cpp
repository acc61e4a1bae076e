#include "schedules/graph/rank_scope.hpp"

#include <algorithm>
#include <numeric>

#include "base/limits.hpp"
#include "graph/graph.hpp"

namespace overlapsim {
namespace {

void add_indexes(const Value& tasks, std::vector<std::string>& names) {
  for (const Value& item : tasks.items()) {
    const auto inner = item.find("tasks");
    if (!inner) continue;
    const auto index = item.find("index");
    const std::string name = index ? lower_case(index->text()) : "i";
    if (std::ranges::count(names, name) == 0) names.push_back(name);
    add_indexes(*inner, names);
  }
}

/// Those that name one of `names`, which a parameter of the same name hides.
std::vector<std::string> parameters_after(const Value& parameters, std::vector<std::string> names) {
  std::erase_if(names, [&](const std::string& name) { return parameters.find(name).has_value(); });
  const auto given = std::ssize(names);
  std::vector<std::pair<std::string, std::string>> left;
  for (const std::string& name : parameters.keys()) {
    const auto value = parameters.find(name);
    if (value && value->is_text()) left.emplace_back(name, value->text());
  }
  for (std::size_t next = 0; next < names.size(); ++next) {
    const auto found =
        std::partition(left.begin(), left.end(), [&](const auto& each) { return !mentions(each.second, names[next]); });
    for (auto each = found; each != left.end(); ++each) names.push_back(each->first);
    left.erase(found, left.end());
  }
  return {names.begin() + given, names.end()};
}

}  // namespace

Formulas::Formulas(const Value& parameters, const Value& tasks) {
  std::vector<std::string> names{"rank", "peer"};
  for (int axis = 0; axis < limits::axes; ++axis) names.push_back(coordinate_name(axis));
  by_rank = parameters_after(parameters, names);
  add_indexes(tasks, names);
  for (const std::string& name : parameters_after(parameters, names)) texts[name] = parameters.at(name).text();
}

RankScope::Visit::Visit(RankScope& owner, int rank, bool has_peer)
    : owner_(owner), rank_(lend("rank")), peer_(has_peer ? lend("peer") : &unused_) {
  for (int axis = 0; axis < owner.grid_.axes(); ++axis) coordinates_.push_back(lend(coordinate_name(axis)));
  go_to(rank);
}

RankScope::Visit::~Visit() {
  for (const std::string& name : lent_) owner_.scope_.forget(name);
}

double* RankScope::Visit::lend(const std::string& name) {
  return owner_.scope_.has(name) ? &unused_ : &owner_.scope_.set(lent_.emplace_back(name), 0);
}

void RankScope::Visit::go_to(int rank) {
  *rank_ = rank;
  for (int axis = 0; axis < std::ssize(coordinates_); ++axis) *coordinates_[axis] = owner_.grid_.coordinate(rank, axis);
}

std::vector<std::string> RankScope::rank_names() const {
  std::vector<std::string> names{"rank"};
  for (int axis = 0; axis < grid_.axes(); ++axis) names.push_back(coordinate_name(axis));
  return names;
}

bool RankScope::varies(const Value& value) const {
  if (!value.is_text()) return false;
  const std::string text = value.text();
  const auto is_named = [&](const std::string& name) { return mentions(text, name) && !scope_.has(name); };
  return is_named("peer") || std::ranges::any_of(rank_names(), is_named) ||
         std::ranges::any_of(formulas_.by_rank, [&](const std::string& name) { return mentions(text, name); });
}

std::string RankScope::key_of(const Value& value) const {
  const std::string text = json_text(value.json());
  std::string key = text;
  const bool names_formula =
      std::ranges::any_of(formulas_.texts, [&](const auto& each) { return mentions(text, each.first); });
  for (const auto& each : indexes_) {
    const auto names_it = [&](const auto& formula) { return mentions(formula.second, each.first); };
    if (mentions(text, each.first) || (names_formula && std::ranges::any_of(formulas_.texts, names_it)))
      key += fmt::format(" {}={}", each.first, each.second);
  }
  return key;
}

void RankScope::check_names(const Value& value) const {
  for (const std::string& name : rank_names()) {
    if (scope_.has(name) && mentions(value.text(), name))
      value.fail(R"("{}" tells a rank here, but is also a parameter or an index: rename that)", name);
  }
}

std::vector<double> RankScope::values_of(const Value& expression, int example) {
  if ((evaluations_ += grid_.size()) > limits::rank_conditions)
    expression.fail("ranks times conditions are past the limit of {:g}", limits::rank_conditions);
  Visit visit(*this, example);
  const auto evaluate = scope_.compile(expression);
  std::vector<double> values(grid_.size());
  for (int rank = 0; rank < grid_.size(); ++rank) {
    visit.go_to(rank);
    values[rank] = evaluate();
  }
  return values;
}

void RankScope::count_table(const Value& place) {
  if ((tabled_ += grid_.size()) > limits::rank_figures)
    place.fail("ranks times numbers that differ by rank are past the limit of {:g}", limits::rank_figures);
}

RankScope::Column RankScope::column_of(const Value& expression, int example) {
  Column& column = column_by_key_[key_of(expression)];
  if (column) return column;
  count_table(expression);
  return column = std::make_shared<const std::vector<double>>(values_of(expression, example));
}

const RankSet* RankScope::all() {
  if (all_ != nullptr) return all_;
  RankSet ranks(grid_.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  return all_ = keep(std::move(ranks));
}

const RankSet* RankScope::ranks_of(const Value& only) {
  const RankSet*& known = set_by_key_[key_of(only)];
  if (known == nullptr) known = keep(select(only));
  return known;
}

RankSet RankScope::select(const Value& only) {
  RankSet ranks;
  if (only.is_text()) {
    // "0" or "ranks - 1" would be taken for false and true.
    if (only.text().find_first_of("<>=") == std::string::npos)
      only.fail(R"(write a condition, as in "rank == 0", or a list of ranks in square brackets)");
    check_names(only);
    const std::vector<double> holds = values_of(only, 0);
    for (int rank = 0; rank < grid_.size(); ++rank) {
      if (holds[rank] != 0) ranks.push_back(rank);
    }
    return ranks;
  }
  for (const Value& item : only.items()) {
    ranks.push_back(scope_.count(item, 0, limits::ranks));
    if (ranks.back() >= grid_.size())
      item.fail("there is no rank {}: ranks go from 0 to {}", ranks.back(), grid_.size() - 1);
  }
  std::ranges::sort(ranks);
  ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
  return ranks;
}

}  // namespace overlapsim
