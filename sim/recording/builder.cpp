#include "recording/builder.hpp"

#include <algorithm>
#include <cctype>

#include <boost/core/demangle.hpp>

#include "base/error.hpp"
#include "base/limits.hpp"

namespace overlapsim::recorded {

int TraceBuilder::group_of(std::vector<int> ranks) {
  std::erase(ranks, none);
  std::ranges::sort(ranks);
  const auto [known, is_new] = group_numbers_.try_emplace(ranks, trace.groups.size());
  if (is_new) trace.groups.push_back(std::move(ranks));
  return known->second;
}

int TraceBuilder::site_of(const std::string& symbol) {
  std::string name = symbol.starts_with("_Z") ? boost::core::demangle(symbol.c_str()) : symbol;
  name = name.substr(0, name.find_first_of("(<"));
  name.erase(0, name.find_last_of(": ") + 1);
  std::erase_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; });
  name = name.substr(0, std::min<std::size_t>(name.find_last_not_of('_') + 1, 40));
  if (name.empty() || lower_case(name) == "main") return none;
  const auto [known, is_new] = site_numbers_.try_emplace(name, trace.sites.size());
  if (is_new) trace.sites.push_back(name);
  return known->second;
}

void TraceBuilder::count_calls(double calls) {
  if ((calls_ += calls) > limits::listed_operations)
    refuse("its calls are past the limit of {}: record fewer steps or ranks", limits::listed_operations);
}

void RankBuilder::compute(double seconds, int polls) {
  work_ += seconds;
  polls_ = static_cast<int>(std::min(1e9, 1.0 * polls_ + polls));
}

int RankBuilder::new_request() {
  last_part_.push_back(none);
  is_waited_for_.push_back(false);
  return static_cast<int>(last_part_.size()) - 1;
}

Call& RankBuilder::add(Call call, int request) {
  builder_.count_calls(1);
  call.work = std::exchange(work_, 0);
  call.polls = std::exchange(polls_, 0);
  call.site = site_;
  call.request = request;
  call.is_request = request != none && call.kind != Kind::wait;
  if (call.is_request) last_part_[request] = std::ssize(calls_);
  return calls_.emplace_back(call);
}

void RankBuilder::wait(int request, bool is_chance) {
  if (request == none || is_waited_for_[request]) return;
  is_waited_for_[request] = true;
  add({.kind = Kind::wait, .is_chance = is_chance}, request);
}

int RankBuilder::take(Handle handle) {
  const auto found = open_.find(handle);
  if (found == open_.end()) return none;
  const int request = found->second.front();
  found->second.pop_front();
  if (found->second.empty()) open_.erase(found);
  return request;
}

Call* RankBuilder::posted(int request) {
  return request == none || last_part_[request] == none ? nullptr : &calls_[last_part_[request]];
}

void RankBuilder::release(int request) {
  Call* send = posted(request);
  if (send == nullptr || send->kind != Kind::send || is_waited_for_[request]) return;
  is_waited_for_[request] = send->is_buffered = true;
  send->is_request = false;
}

void RankBuilder::pass_tests() {
  if (end_of_tested_ != calls_.size() || first_tested_ == end_of_tested_) return;
  calls_[first_tested_].work += std::exchange(work_, 0);
  calls_[first_tested_].polls += std::exchange(polls_, 0) + 1;
}

void RankBuilder::wait_by_test(int request) {
  if (end_of_tested_ != calls_.size()) first_tested_ = calls_.size();
  wait(request, true);
  end_of_tested_ = calls_.size();
}

void RankBuilder::finish() {
  for (int request = 0; request < std::ssize(last_part_); ++request) {
    release(request);
    wait(request);
  }
  add({.kind = Kind::end});
  for (Call& call : calls_)
    call.is_void = call.is_void || (call.is_message() && (call.peer == none || call.peer == rank_));
}

}  // namespace overlapsim::recorded
