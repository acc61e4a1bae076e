#include "inference/amounts.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

namespace overlapsim::recorded {
namespace {

constexpr double milliseconds = 1e3;

// In one trace, the ranks share their mean unless the largest value is this much above it.
constexpr double uneven_bytes = 0.01;
constexpr double uneven_work = 0.05;

/// In several, an imbalance is carried over only if all show this much. Less may be the recording computer's.
constexpr double lasting_imbalance = 0.15;

/// Either holds only for a task with this share of all work.
constexpr double least_uneven_share = 0.02;

/// Rank 0 gets a law of its own if it always has so many times the others' work, or that much less.
constexpr double lopsided = 2;

/// The problem is taken to be fixed if the mean message, or a rank's work, falls to this share over the traces.
constexpr double shrinking = 0.8;

/// Of each trace that has any of the values.
struct Means {
  std::vector<int> traces;
  std::vector<int> counts;
  std::vector<Sample> samples;
  std::vector<double> largest;

  void add(const Population& population, int member, double value) {
    if (traces.empty() || traces.back() != population.members[member].trace) {
      traces.push_back(population.members[member].trace);
      counts.push_back(0);
      samples.push_back({&population.grid_of(member)});
      largest.push_back(0);
    }
    samples.back().value += (value - samples.back().value) / ++counts.back();
    largest.back() = std::max(largest.back(), value);
  }
};

Means mean_bytes_of(const Item& item, const Population& population) {
  Means means;
  for (const Part& part : item.parts) means.add(population, part.member, part.bytes);
  return means;
}

Means mean_work_of(const Item& item, const std::vector<int>& members, const Population& population) {
  Means means;
  for (const int member : members) means.add(population, member, item.work[member] * milliseconds);
  return means;
}

/// A message is a face of a rank's block, a gather takes the whole block, and an all-to-all cuts it along the group.
Shape expected_powers(const Item& item, const Role& role, int axes) {
  Shape powers(axes);
  using enum CollectiveOp;
  const CollectiveOp op = item.call.op;
  for (int axis = 0; axis < axes; ++axis) {
    if (role.offset) powers[axis] = (*role.offset)[axis] == 0 ? 1 : 0;
    if (op == gather || op == scatter || op == allgather) powers[axis] = 1;
    if (op == alltoall) powers[axis] = (role.axes.value_or(all_axes) & axis_set(axis)) != 0 ? 2 : 1;
  }
  return powers;
}

}  // namespace

Amounts::Amounts(const Outline& outline, const Population& population) : population_(population) {
  account_.recorded.resize(population.traces.size());
  account_.modelled = account_.recorded;
  for (const Item& item : outline.items) {
    const std::vector<Account::Totals> traffic = traffic_of(item);
    for (std::size_t trace = 0; trace < traffic.size(); ++trace) {
      account_.recorded[trace].calls += item.runs * traffic[trace].calls;
      account_.recorded[trace].bytes += item.runs * traffic[trace].bytes;
    }
    for (std::size_t member = 0; member < item.work.size(); ++member)
      account_.recorded[population.members[member].trace].work += item.runs * item.work[member];
  }
  const Account::Totals& small = account_.recorded.front();
  const Account::Totals& large = account_.recorded.back();
  shrinks_ = large.bytes * small.calls < shrinking * small.bytes * large.calls ||
             large.work / population.traces.back().ranks() < shrinking * small.work / population.traces.front().ranks();
}

std::vector<Account::Totals> Amounts::traffic_of(const Item& item) const {
  std::vector<Account::Totals> totals(population_.traces.size());
  if (item.call.kind != Kind::send && item.call.kind != Kind::collective) return totals;
  for (const Part& part : item.parts) {
    const double others =
        item.call.kind == Kind::send ? 1 : std::ssize(population_.group(part.member, part.group)) - 1.0;
    const bool is_to_each = item.call.op == CollectiveOp::alltoall || item.call.op == CollectiveOp::allgather;
    Account::Totals& total = totals[population_.members[part.member].trace];
    total.calls += std::min(1.0, others);
    total.bytes += part.bytes * (is_to_each ? others : std::min(1.0, others));
  }
  return totals;
}

std::vector<std::string> Amounts::bytes_of(const Item& item, const Role& role, const std::string& stage) {
  const Means means = mean_bytes_of(item, population_);
  const Law law = population_.scales()
                      ? law_of_bytes(means.samples, {shrinks_, expected_powers(item, role, population_.law.axes())})
                      : Law{fmt::format("{:.12g} B", means.samples.front().value), {means.samples.front().value}};
  const std::vector<Account::Totals> traffic = traffic_of(item);
  for (std::size_t index = 0; index < means.traces.size(); ++index) {
    const int trace = means.traces[index];
    account_.modelled[trace].calls += item.runs * traffic[trace].calls;
    if (traffic[trace].bytes > 0)
      account_.modelled[trace].bytes +=
          item.runs * traffic[trace].bytes * law.values[index] / means.samples[index].value;
  }
  account_.rows.push_back({stage, false, law.text, law.error, item.runs * traffic.back().bytes});
  if (population_.scales() || means.largest.front() <= (1 + uneven_bytes) * means.samples.front().value)
    return {law.text};
  std::vector<std::string> by_part;
  for (const Part& part : item.parts) by_part.push_back(fmt::format("{:.12g} B", part.bytes));
  return by_part;
}

Law Amounts::fit_work(const Item& item, const std::vector<int>& members, const std::string& stage) {
  const Means means = mean_work_of(item, members, population_);
  Law law = law_of_work(means.samples, shrinks_ && population_.scales());
  for (std::size_t index = 0; index < means.traces.size(); ++index)
    account_.modelled[means.traces[index]].work += item.runs * means.counts[index] * law.values[index] / milliseconds;
  if (law.text.find(" + ") != std::string::npos) law.text = "(" + law.text + ")";
  law.text = fmt::format("{} * {}", work_unit, law.text);
  account_.rows.push_back(
      {stage, true, law.text, law.error, item.runs * means.counts.back() * means.samples.back().value / milliseconds});
  return law;
}

/// The least over the traces, as a share of the mean.
double Amounts::imbalance_of(const Item& item, const std::vector<int>& members) const {
  const Means means = mean_work_of(item, members, population_);
  double least = 1;
  for (std::size_t index = 0; index < means.samples.size(); ++index)
    least = means.largest[index] == 0 ? 0 : std::min(least, means.largest[index] / means.samples[index].value - 1);
  return least;
}

bool Amounts::is_mostly_rank_zero(const Item& item) const {
  bool has_more = true;
  bool has_less = true;
  for (std::size_t trace = 0; trace < population_.traces.size(); ++trace) {
    const auto first = item.work.begin() + population_.first_members[trace];
    const int ranks = population_.traces[trace].ranks();
    if (ranks == 1) continue;
    const double others = std::accumulate(first + 1, first + ranks, 0.0) / (ranks - 1);
    has_more = has_more && *first > lopsided * others;
    has_less = has_less && lopsided * *first < others;
  }
  return has_more || has_less;
}

Amounts::Work Amounts::work_of(const Item& item, bool has_conditions, const std::string& stage) {
  std::vector<int> members(population_.size());
  std::iota(members.begin(), members.end(), 0);
  Work work;
  if (population_.scales() && is_mostly_rank_zero(item)) {
    std::erase_if(members, [&](int member) { return population_.members[member].rank == 0; });
    const std::string first = fit_work(item, population_.first_members, stage).text;
    work.mean = fmt::format("rank == 0 ? {} : {}", first, fit_work(item, members, stage).text);
    return work;
  }
  double of_callers = 0;
  for (const Part& part : item.parts) of_callers += item.work[part.member];
  work.follows_call = population_.scales() && has_conditions && of_callers > 0.95 * summed_work(item);
  if (work.follows_call) {
    members.clear();
    for (const Part& part : item.parts) members.push_back(part.member);
  }
  work.mean = fit_work(item, members, stage).text;
  const double imbalance = imbalance_of(item, members);
  const bool matters = account_.rows.back().total >= least_uneven_share * account_.recorded.back().work;
  if (population_.scales() && matters && imbalance >= lasting_imbalance)
    work.mean += fmt::format(" * (1 + {:.2g} * (2 * random(rank) - 1))", imbalance);
  if (population_.scales() || !matters || imbalance < uneven_work) return work;
  for (const double own : item.work) work.by_rank.push_back(fmt::format("{} * {:.4g}", work_unit, own * milliseconds));
  return work;
}

}  // namespace overlapsim::recorded
