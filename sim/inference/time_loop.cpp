#include "inference/time_loop.hpp"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <map>
#include <set>
#include <unordered_map>

#include "base/grid.hpp"

namespace overlapsim::recorded {
namespace {

/// An inner loop must save so many tasks. Fewer are often two directions that a side of 2 cannot tell apart.
constexpr int least_saving = 8;
constexpr int periods_tried = 32;
constexpr int longest_inner_period = 4096;

/// For each length of window, so many of the distances at which it comes again are tried as the length of a step.
constexpr int periods_a_window = 3;
constexpr int least_steps = 3;

/// So many steps in a list of phases are as long to read as a task.
constexpr double phases_as_long_as_a_task = 16;

using Symbols = std::span<const Symbol>;

bool are_same(Symbols one, Symbols other) {
  return std::ranges::equal(one, other, {}, &Symbol::number, &Symbol::number);
}

int written_length(Symbols symbols) {
  int length = 0;
  for (const Repeat& repeat : find_repeats(symbols)) length += repeat.period + (repeat.turns > 1 ? 1 : 0);
  return length;
}

/// A polynomial hash of each window, by its start. What it finds is then compared in full.
std::vector<std::uint64_t> window_hashes(Symbols symbols, int length) {
  constexpr std::uint64_t base = 0x9e3779b97f4a7c15U;
  std::vector<std::uint64_t> hashes;
  std::uint64_t hash = 0;
  std::uint64_t power = 1;
  for (int index = 0; index < std::ssize(symbols); ++index) {
    hash = hash * base + symbols[index].number + 1;
    index < length ? power *= base : hash -= power * (symbols[index - length].number + 1);
    if (index + 1 >= length) hashes.push_back(hash);
  }
  return hashes;
}

std::set<int> likely_periods(Symbols symbols) {
  std::set<int> periods;
  for (int length = 1; length * least_steps <= std::ssize(symbols); length *= 4) {
    std::unordered_map<std::uint64_t, int> last_at;
    std::map<int, double> weights;
    int index = 0;
    for (const std::uint64_t hash : window_hashes(symbols, length)) {
      const auto [last, is_new] = last_at.try_emplace(hash, index);
      if (!is_new) weights[index - std::exchange(last->second, index)] += symbols[index].weight;
      ++index;
    }
    for (int taken = 0; taken < periods_a_window && !weights.empty(); ++taken)
      periods.insert(
          weights.extract(std::ranges::max_element(weights, {}, [](const auto& each) { return each.second; })).key());
  }
  return periods;
}

/// Of the window that comes most often without overlap, and that no request crosses.
std::vector<int> starts_of_commonest(Symbols symbols, int period) {
  const std::vector<std::uint64_t> hashes = window_hashes(symbols.first(symbols.size() - 1), period);
  std::unordered_map<std::uint64_t, std::vector<int>> by_hash;
  for (int start = 0; start < std::ssize(hashes); ++start) {
    if (!symbols[start].is_closed || !symbols[start + period].is_closed) continue;
    std::vector<int>& starts = by_hash[hashes[start]];
    if (starts.empty() || start >= starts.back() + period) starts.push_back(start);
  }
  if (by_hash.empty()) return {};
  const auto rank = [](const auto& each) { return std::pair(each.second.size(), -each.second.front()); };
  std::vector<int> starts = std::ranges::max_element(by_hash, {}, rank)->second;
  const Symbols model = symbols.subspan(starts.front(), period);
  std::erase_if(starts, [&](int start) { return !are_same(model, symbols.subspan(start, period)); });
  return starts;
}

/// Cuts the symbols into pieces around the given starts, and deals those to steps.
class Division {
 public:
  Division(Symbols symbols, const std::vector<int>& starts, int period) : symbols_(symbols) {
    kinds_.push_back({symbols.subspan(starts.front(), period), Order::main});
    for (const Symbol& symbol : kinds_.front().symbols) usual_.insert(symbol.number);
    std::vector<std::pair<int, int>> gaps;  // Lengths and starts.
    for (std::size_t index = 0; index < starts.size(); ++index) {
      cuts_[starts[index]] = 0;
      if (index + 1 < starts.size())
        gaps.emplace_back(starts[index + 1] - starts[index] - period, starts[index] + period);
    }
    std::ranges::sort(gaps);
    for (const auto& [length, start] : gaps) add_gap(start, start + length);
    setup_end_ = starts.front();
    if (const int kind = known_at(0, setup_end_, false); kind != none) {
      cuts_[setup_end_ -= length_of(kind)] = kind;
      if (kinds_[kind].order == Order::trailing) kinds_[kind].order = Order::leading;
    }
    finish_start_ = starts.back() + period;
    const int end = std::ssize(symbols) - 1;
    for (Order least = Order::main;; least = Order::trailing) {
      const int kind = known_at(finish_start_, end, true);
      if (kind == none || kinds_[kind].order < least) break;
      cuts_[std::exchange(finish_start_, finish_start_ + length_of(kind))] = kind;
      if (kinds_[kind].order == Order::trailing) break;
    }
  }

  TimeLoop loop() const {
    std::map<std::pair<Order, int>, Piece> pieces;
    int step = 0;
    std::pair<Order, int> last{Order::leading, none};
    for (const auto& [start, kind] : cuts_) {
      const std::pair place(kinds_[kind].order, kind);
      if (place <= last || (place.first == Order::main && last.first == Order::main)) ++step;
      Piece& piece = pieces[last = place];
      piece.length = length_of(kind);
      piece.starts.push_back(start);
      piece.steps.push_back(step);
    }
    TimeLoop found{step + 1, {{Piece::Role::setup, setup_end_, {0}, {0}}}};
    for (auto& entry : pieces) found.pieces.push_back(std::move(entry.second));
    found.pieces.push_back(
        {Piece::Role::finish, static_cast<int>(symbols_.size()) - finish_start_, {finish_start_}, {step}});
    return found;
  }

 private:
  enum class Order { leading, main, trailing };
  struct KindOfPiece {
    Symbols symbols;
    Order order;
  };

  /// Only so many kinds are looked for inside others, which keeps a run without any pattern from taking long.
  static constexpr int most_sought = 64;

  int length_of(int kind) const { return static_cast<int>(kinds_[kind].symbols.size()); }

  /// The longest known piece at the front or the back of a stretch.
  int known_at(int first, int end, bool is_at_front) const {
    int found = none;
    for (int kind = 1; kind < std::min<int>(std::ssize(kinds_), most_sought); ++kind) {
      const int length = length_of(kind);
      if (length > end - first || (found != none && length <= length_of(found))) continue;
      const int start = is_at_front ? first : end - length;
      if (symbols_[start].is_closed && symbols_[start + length].is_closed &&
          are_same(kinds_[kind].symbols, symbols_.subspan(start, length)))
        found = kind;
    }
    return found;
  }

  void add_gap(int first, int end) {
    if (const int kind = known_at(first, end, false); kind != none) cuts_[end -= length_of(kind)] = kind;
    if (const int kind = known_at(first, end, true); kind != none)
      cuts_[std::exchange(first, first + length_of(kind))] = kind;
    if (first == end) return;
    const Symbols rest = symbols_.subspan(first, end - first);
    std::vector<int> numbers;
    for (const Symbol& symbol : rest) numbers.push_back(symbol.number);
    const auto alike = std::ranges::count_if(numbers, [&](int number) { return usual_.contains(number); });
    const auto [known, is_new] = kind_by_numbers_.try_emplace(std::move(numbers), kinds_.size());
    if (is_new) kinds_.push_back({rest, 2 * alike >= length_of(0) ? Order::main : Order::trailing});
    cuts_[first] = known->second;
  }

  Symbols symbols_;
  std::vector<KindOfPiece> kinds_;
  std::map<std::vector<int>, int> kind_by_numbers_;
  std::set<int> usual_;
  std::map<int, int> cuts_;  ///< The kind of piece at each start.
  int setup_end_ = 0;
  int finish_start_ = 0;
};

double written_length(const TimeLoop& loop, Symbols symbols) {
  double length = 0;
  for (const Piece& piece : loop.pieces) {
    length += written_length(symbols.subspan(piece.starts.front(), piece.length));
    std::set<int> gaps;
    for (std::size_t index = 1; index < piece.steps.size(); ++index)
      gaps.insert(piece.steps[index] - piece.steps[index - 1]);
    if (gaps.size() > 2) length += std::ssize(piece.steps) / phases_as_long_as_a_task;
  }
  return length;
}

/// By the median window, since the first may hold all the work of the set-up.
double weight_of(Symbols symbols, const std::vector<int>& starts, int period) {
  std::vector<double> weights;
  for (const int start : starts) {
    double& weight = weights.emplace_back();
    for (const Symbol& symbol : symbols.subspan(start, period)) weight += symbol.weight;
  }
  std::ranges::sort(weights);
  return weights[weights.size() / 2] * std::ssize(weights);
}

}  // namespace

std::vector<Repeat> find_repeats(Symbols symbols) {
  const int count = std::ssize(symbols);
  std::vector<int> next_alike(count);
  std::unordered_map<int, int> seen_at;
  for (int index = count - 1; index >= 0; --index)
    next_alike[index] = std::exchange(seen_at.try_emplace(symbols[index].number, count).first->second, index);
  std::vector<Repeat> repeats;
  for (int first = 0; first < count; first += repeats.back().period * repeats.back().turns) {
    Repeat& best = repeats.emplace_back(Repeat{first});
    int saving = least_saving - 1;
    int again = next_alike[first];
    for (int tried = 0; tried < periods_tried && again < count && again - first <= longest_inner_period;
         ++tried, again = next_alike[again]) {
      const int period = again - first;
      if (best.turns > 1 && period % best.period == 0 && period < best.period * best.turns) continue;
      int end = again;
      while (end < count && symbols[end].number == symbols[end - period].number && symbols[end].back <= period) ++end;
      const int turns = (end - first) / period;
      // A loop that can begin a little later, where no request is open, is easier to read.
      const bool begins_well =
          symbols[first].is_closed || std::ranges::none_of(symbols.subspan(first, period), &Symbol::is_closed);
      if ((turns - 1) * period <= saving || !begins_well) continue;
      saving = (turns - 1) * period;
      best = {first, period, turns};
    }
  }
  return repeats;
}

TimeLoop find_time_loop(Symbols symbols) {
  // Steps are worth having, since they can be skipped and changed, even if they are up to so many times as long to
  // write.
  constexpr double worth_of_steps = 4;
  // A longer step must be this much shorter to write.
  constexpr double clear_gain = 0.7;
  TimeLoop best{1, {{Piece::Role::loop, static_cast<int>(symbols.size()), {0}, {0}}}};
  const double longest = worth_of_steps * written_length(symbols);
  double least = std::numeric_limits<double>::infinity();
  for (const int period : likely_periods(symbols)) {
    const std::vector<int> starts = starts_of_commonest(symbols, period);
    if (starts.size() < least_steps) continue;
    TimeLoop loop = Division(symbols, starts, period).loop();
    // Dividing by what its usual step covers keeps a part of a step from being chosen, or a loop of the set-up.
    const double length = written_length(loop, symbols);
    const double covered = 1.0 * period * std::ssize(starts) / std::ssize(symbols);
    const double cost = length / std::min(covered, weight_of(symbols, starts, period));
    if (length / covered < longest && cost < clear_gain * least) {
      least = cost;
      best = std::move(loop);
    }
  }
  return best;
}

}  // namespace overlapsim::recorded
