#include "inference/outline.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

namespace overlapsim::recorded {
namespace {

// Operations of one form are averaged if their sizes are all small, or are near their neighbours and not far from each
// other.
constexpr double small_bytes = 256;
constexpr double near_sizes = 1.5;
constexpr double far_sizes = 3;

/// A compute task with less of the run's work goes into the largest one of its piece.
constexpr double least_share_of_work = 0.005;

// So does one that takes the mean rank less than these seconds, each time and in all.
constexpr double noise_of_a_call = 20e-6;
constexpr double noise_of_a_run = 1e-3;

/// Work in the first step that is so many times that of the others is the program's set-up.
constexpr double setup_excess = 3;

constexpr std::size_t least_runs_for_pauses = 5;

/// Of a symbol's weight. The rest goes by count.
constexpr double weight_of_work = 0.7;

double mean_bytes(const Operation& operation) {
  double sum = 0;
  for (const Part& part : operation.parts) sum += part.bytes;
  return sum / std::ssize(operation.parts);
}

/// The operations of each form: all that must be the same for one task to stand for them.
std::vector<std::vector<int>> forms_of(const std::vector<Operation>& operations) {
  std::map<std::vector<int>, int> numbers;
  std::vector<std::vector<int>> forms;
  for (int index = 0; index < std::ssize(operations); ++index) {
    const Call& call = operations[index].call;
    std::vector<int> key{static_cast<int>(call.kind), static_cast<int>(call.op),        call.is_request ? 1 : 0,
                         call.is_vector ? 1 : 0,      static_cast<int>(call.algorithm), operations[index].back};
    for (const Part& part : operations[index].parts)
      key.insert(key.end(), {part.member, part.peer, part.group, part.tag});
    const auto [known, is_new] = numbers.try_emplace(std::move(key), forms.size());
    (is_new ? forms.emplace_back() : forms[known->second]).push_back(index);
  }
  return forms;
}

std::vector<Symbol> symbols_of(const std::vector<Operation>& operations) {
  std::vector<Symbol> symbols(operations.size());
  int number = 0;
  for (const std::vector<int>& form : forms_of(operations)) {
    std::vector<std::pair<double, int>> sizes;
    for (const int index : form) sizes.emplace_back(mean_bytes(operations[index]), index);
    std::ranges::sort(sizes);
    double least = sizes.front().first;
    double last = least;
    for (const auto& [size, index] : sizes) {
      if (size > small_bytes && (size > near_sizes * last || size > far_sizes * std::max(least, small_bytes))) {
        ++number;
        least = size;
      }
      last = size;
      symbols[index].number = number;
    }
    ++number;
  }
  double work = 0;
  for (const Operation& operation : operations) work += summed_work(operation);
  std::size_t open = 0;
  for (std::size_t index = 0; index < symbols.size(); ++index) {
    const Operation& operation = operations[index];
    symbols[index].back = operation.back;
    symbols[index].is_closed = open == 0;
    symbols[index].weight =
        (1 - weight_of_work) / std::ssize(symbols) + (work > 0 ? weight_of_work * summed_work(operation) / work : 0);
    if (operation.call.is_request) open += operation.parts.size();
    if (operation.call.kind == Kind::wait) open -= operation.parts.size();
  }
  return symbols;
}

void add_work(std::vector<double>& sum, const std::vector<double>& work, double times) {
  if (!work.empty()) sum.resize(work.size());
  for (std::size_t member = 0; member < work.size(); ++member) sum[member] += times * work[member];
}

class Roller {
 public:
  Roller(const std::vector<Operation>& operations, const Population& population)
      : operations_(operations), population_(population), homes_(operations.size()) {}

  Outline roll() {
    const std::vector<Symbol> symbols = symbols_of(operations_);
    outline_.loop = find_time_loop(symbols);
    for (int number = 0; number < std::ssize(outline_.loop.pieces); ++number) {
      const Piece& piece = outline_.loop.pieces[number];
      for (const Repeat& repeat : find_repeats(std::span(symbols).subspan(piece.starts.front(), piece.length)))
        add_items(number, repeat);
      if (piece.role == Piece::Role::setup) setup_work_ = add_blank(number);
    }
    for (std::size_t index = 0; index < operations_.size(); ++index) link(static_cast<int>(index));
    gather_small_work();
    return std::move(outline_);
  }

 private:
  struct Home {
    int item = none;
    int turn = 0;
  };

  /// An item that is compute alone.
  int add_blank(int piece) {
    outline_.items.push_back({{}, piece, none, 1});
    return static_cast<int>(outline_.items.size()) - 1;
  }

  void add_items(int number, const Repeat& repeat) {
    const Piece& piece = outline_.loop.pieces[number];
    if (repeat.turns > 1) outline_.turns.push_back(repeat.turns);
    for (int place = 0; place < repeat.period; ++place) {
      std::vector<int> runs;
      for (const int start : piece.starts) {
        for (int turn = 0; turn < repeat.turns; ++turn) {
          runs.push_back(start + repeat.first + turn * repeat.period + place);
          homes_[runs.back()] = {static_cast<int>(outline_.items.size()), turn};
        }
      }
      Item item{mean_of(runs), number, repeat.turns > 1 ? static_cast<int>(outline_.turns.size()) - 1 : none,
                1.0 * std::ssize(runs)};
      take_off_pauses(item, runs);
      if (piece.role == Piece::Role::loop && piece.steps.front() == 0) take_off_setup(item, operations_[runs.front()]);
      outline_.items.push_back(std::move(item));
    }
  }

  Operation mean_of(const std::vector<int>& runs) const {
    const Operation& first = operations_[runs.front()];
    Operation mean{first.call, first.site, first.back, first.parts};
    for (Part& part : mean.parts) part.bytes = 0;
    for (const int index : runs) {
      const Operation& run = operations_[index];
      mean.call.is_buffered = mean.call.is_buffered || run.call.is_buffered;
      mean.polls += run.polls / std::ssize(runs);
      for (std::size_t part = 0; part < mean.parts.size(); ++part) mean.parts[part].bytes += run.parts[part].bytes;
      add_work(mean.work, run.work, 1.0 / std::ssize(runs));
    }
    for (Part& part : mean.parts) part.bytes /= std::ssize(runs);
    return mean;
  }

  /// A busy or a virtual computer now and then bills a rank for time that it never had. So a run of a rank that is far
  /// longer than all its others counts as the second longest, unless every trace has such a one at that place.
  void take_off_pauses(Item& item, const std::vector<int>& runs) const {
    if (runs.size() < least_runs_for_pauses || item.work.empty()) return;
    std::map<int, std::set<int>> traces_by_run;
    std::vector<std::tuple<int, int, double>> pauses;
    for (int member = 0; member < population_.size(); ++member) {
      std::vector<std::pair<double, int>> works;
      for (const int run : runs)
        works.emplace_back(operations_[run].work.empty() ? 0 : operations_[run].work[member], run);
      std::partial_sort(works.begin(), works.begin() + 2, works.end(), std::greater());
      const auto [longest, run] = works.front();
      if (run == runs.front() || longest <= setup_excess * works[1].first) continue;
      traces_by_run[run].insert(population_.members[member].trace);
      pauses.emplace_back(member, run, longest - works[1].first);
    }
    for (const auto& [member, run, excess] : pauses) {
      if (traces_by_run[run].size() < population_.traces.size())
        item.work[member] = std::max(0.0, item.work[member] - excess / item.runs);
    }
  }

  void take_off_setup(Item& item, const Operation& first) {
    if (setup_work_ == none || item.runs < 2 || first.work.empty()) return;
    std::vector<double> later = item.work;
    add_work(later, item.work, 1 / (item.runs - 1));
    add_work(later, first.work, -1 / (item.runs - 1));
    if (summed_work(first) <= setup_excess * std::accumulate(later.begin(), later.end(), 0.0)) return;
    std::vector<double>& setup = outline_.items[setup_work_].work;
    setup.resize(later.size());
    for (std::size_t member = 0; member < later.size(); ++member) {
      const double kept = std::clamp(later[member], 0.0, item.work[member]);
      setup[member] += (std::exchange(item.work[member], kept) - kept) * item.runs;
    }
  }

  void link(int index) {
    const Operation& operation = operations_[index];
    Item& item = outline_.items[homes_[index].item];
    for (const auto& [other, is_in_largest] : operation.partners) {
      bool& known = item.partners[homes_[other].item];
      known = known || is_in_largest;
    }
    if (operation.call.kind != Kind::wait) return;
    const auto [request, turn] = homes_[index - operation.back];
    const int loop = outline_.items[request].inner_loop;
    if (loop == item.inner_loop || loop == none) {
      item.awaited.insert({request, loop == none || turn == homes_[index].turn ? "" : "[i-1]"});
    } else {
      item.awaited.insert({request, fmt::format("[{}]", turn)});
    }
  }

  void gather_small_work() {
    const auto in_all = [](const Item& item) { return summed_work(item) * item.runs; };
    double total = 0;
    std::map<int, Item*> largest;
    for (Item& item : outline_.items) {
      total += in_all(item);
      Item*& known = largest[item.piece];
      if (known == nullptr || in_all(item) > in_all(*known)) known = &item;
    }
    for (Item& item : outline_.items) {
      Item& sink = *largest[item.piece];
      const double ranks = std::ssize(item.work);
      const bool is_noise = summed_work(item) < noise_of_a_call * ranks && in_all(item) < noise_of_a_run * ranks;
      if (&item == &sink || (in_all(item) >= least_share_of_work * total && !is_noise)) continue;
      add_work(sink.work, std::exchange(item.work, {}), item.runs / sink.runs);
    }
  }

  const std::vector<Operation>& operations_;
  const Population& population_;
  std::vector<Home> homes_;
  Outline outline_;
  int setup_work_ = none;
};

}  // namespace

Outline outline_of(const std::vector<Operation>& operations, const Population& population) {
  return Roller(operations, population).roll();
}

bool is_surplus(const Item& item, const Outline& outline, const Population& population) {
  std::set<int> traces;
  for (const Part& part : item.parts) traces.insert(population.members[part.member].trace);
  return outline.loop.pieces[item.piece].role == Piece::Role::finish && traces.size() < population.traces.size();
}

double summed_work(const Operation& operation) {
  return std::accumulate(operation.work.begin(), operation.work.end(), 0.0);
}

}  // namespace overlapsim::recorded
