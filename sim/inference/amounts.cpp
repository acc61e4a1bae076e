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

/// The first or the last rank gets a law of its own if it is always so many times as far from the others' mean as any,
/// and twice that in the largest trace.
constexpr double lopsided = 1.5;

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

Means mean_work_of(const std::vector<double>& work, const std::vector<int>& members, const Population& population) {
  Means means;
  for (const int member : members) means.add(population, member, work[member] * milliseconds);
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

std::string Amounts::fit_work(const Item& item, const std::vector<double>& work, const std::vector<int>& members,
                              const std::string& stage, bool shrinks) {
  const Means means = mean_work_of(work, members, population_);
  const Law law = law_of_work(means.samples, shrinks, item.runs);
  for (std::size_t index = 0; index < means.traces.size(); ++index)
    account_.modelled[means.traces[index]].work += item.runs * means.counts[index] * law.values[index] / milliseconds;
  std::string text =
      fmt::format("{} * {}", work_unit, law.text.find(" + ") == std::string::npos ? law.text : "(" + law.text + ")");
  account_.rows.push_back(
      {stage, true, text, law.error, item.runs * means.counts.back() * means.samples.back().value / milliseconds});
  return text;
}

std::pair<double, double> Amounts::imbalance_of(const Item& item, const std::vector<int>& members) const {
  const Means means = mean_work_of(item.work, members, population_);
  std::vector<double> excesses;
  for (std::size_t index = 0; index < means.samples.size(); ++index)
    excesses.push_back(means.largest[index] == 0 ? 0 : means.largest[index] / means.samples[index].value - 1);
  const double busiest = item.runs * means.largest.back() / milliseconds;
  if (busiest * population_.traces.back().ranks() < least_uneven_share * account_.recorded.back().work) return {0, 0};
  return {std::ranges::min(excesses), excesses.back()};
}

int Amounts::stands_out(const Item& item, const std::vector<int>& chosen) const {
  std::set<int> signs;
  for (std::size_t trace = 0; trace < chosen.size(); ++trace) {
    const int first = population_.first_members[trace];
    std::vector<double> others(item.work.begin() + first,
                               item.work.begin() + first + population_.traces[trace].ranks());
    others.erase(others.begin() + chosen[trace] - first);
    if (others.empty()) return 0;
    const double mean = std::accumulate(others.begin(), others.end(), 0.0) / std::ssize(others);
    const double spread = std::max(std::ranges::max(others) - mean, mean - std::ranges::min(others));
    const double excess = item.work[chosen[trace]] - mean;
    const bool is_largest = trace + 1 == chosen.size();
    const bool is_far = std::abs(excess) >
                        std::max((is_largest ? 2 : 1) * lopsided * spread, is_largest ? lasting_imbalance * mean : 0);
    signs.insert(!is_far ? 0 : (excess > 0 ? 1 : -1));
  }
  return signs.size() == 1 ? *signs.begin() : 0;
}

/// One rank's extra work, such as a serial part, is fitted apart from that of the others. Other imbalance becomes
/// random work with the same mean and the same most: (1 + k) u^k has the mean 1 for an even draw u.
std::string Amounts::scaled_work(const Item& item, std::vector<int> members, const std::string& stage,
                                 std::string& even) {
  std::vector<int> lasts;
  for (std::size_t trace = 0; trace < population_.traces.size(); ++trace)
    lasts.push_back(population_.first_members[trace] + population_.traces[trace].ranks() - 1);
  const bool is_on_all = std::ssize(members) == population_.size();
  const bool is_first = is_on_all && stands_out(item, population_.first_members) != 0;
  const std::vector<int>& chosen = is_first ? population_.first_members : lasts;
  const int sign = is_on_all ? stands_out(item, chosen) : 0;
  if (sign != 0)
    std::erase_if(members, [&](int member) { return chosen[population_.members[member].trace] == member; });
  std::string text = even = fit_work(item, item.work, members, stage, shrinks_);
  if (const auto [least, excess] = imbalance_of(item, members); least >= lasting_imbalance) {
    ++account_.random_tasks;
    text += excess <= 1 ? fmt::format(" * (1 + {:.2g} * (2 * random(rank) - 1))", excess)
                        : fmt::format(" * (1 + {0:.3g}) * random(rank)^{0:.3g}", excess);
  }
  const char* is_it = is_first ? "rank == 0" : "rank == ranks - 1";
  if (sign < 0) return fmt::format("{} ? {} : {}", is_it, fit_work(item, item.work, chosen, stage, shrinks_), text);
  if (sign == 0) return text;
  const Means usual = mean_work_of(item.work, members, population_);
  std::vector<double> extra = item.work;
  for (std::size_t trace = 0; trace < chosen.size(); ++trace) {
    extra[chosen[trace]] -= usual.samples[trace].value / milliseconds;
    account_.modelled[trace].work += item.runs * usual.samples[trace].value / milliseconds;
  }
  return fmt::format("{} + ({}) * {}", text, is_it, fit_work(item, extra, chosen, stage + ", one rank", false));
}

Amounts::Work Amounts::work_of(const Item& item, bool has_conditions, const std::string& stage) {
  std::vector<int> members(population_.size());
  std::iota(members.begin(), members.end(), 0);
  Work work;
  if (!population_.scales()) {
    work.even = work.mean = fit_work(item, item.work, members, stage, false);
    if (imbalance_of(item, members).first < uneven_work) return work;
    for (const double own : item.work)
      work.by_rank.push_back(fmt::format("{} * {:.4g}", work_unit, own * milliseconds));
    return work;
  }
  double of_callers = 0;
  for (const Part& part : item.parts) of_callers += item.work[part.member];
  work.follows_call = has_conditions && of_callers > (1 - uneven_work) * summed_work(item);
  if (work.follows_call) {
    members.clear();
    for (const Part& part : item.parts) members.push_back(part.member);
  }
  work.mean = scaled_work(item, members, stage, work.even);
  return work;
}

}  // namespace overlapsim::recorded
