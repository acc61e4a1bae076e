#include "schedules/goal/reader.hpp"

#include <algorithm>
#include <charconv>
#include <numeric>
#include <span>
#include <tuple>
#include <unordered_map>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "schedules/goal/lexer.hpp"

namespace overlapsim {
namespace {

using Words = std::span<const std::string_view>;

enum Stage { sends, receives, calculations };

struct Operation {
  Task task;
  std::string label;
};

struct Dependency {
  std::string label;
  std::string needed;
  bool needs_end;
  long line;
};

/// Lines may come in any order, so ties are settled by what they say: sends, receives, then calculations, by label.
auto sort_key(const Operation& operation) {
  const Task& task = operation.task;
  std::tuple<int, Tag, double, int> figures;
  if (const auto* send = task.if_is<Send>()) figures = {send->to, send->tag, send->bytes, send->nic};
  if (const auto* receive = task.if_is<Receive>()) figures = {receive->from, receive->tag, receive->bytes, 0};
  if (const auto* calc = task.if_is<Compute>()) figures = {0, 0, calc->cost.work, 0};
  return std::tuple(task.stage, operation.label.size(), std::string_view(operation.label), figures, task.thread);
}

/// -1, also as a writer prints it from an unsigned number of 32 or 64 bits.
bool is_any_source(std::string_view word) {
  return word == "-1" || word == "4294967295" || word == "18446744073709551615";
}

class GoalReader {
 public:
  GoalReader(std::istream& stream, const std::string& origin, Graph& graph) : lexer_(stream, origin), graph_(graph) {}

  void read() {
    graph_.stages = {"send", "recv", "calc"};
    graph_.moves_by_itself = true;
    for (Words words = lexer_.next(); !words.empty(); words = lexer_.next()) {
      if (is_open_) {
        read_in_block(words);
      } else {
        read_outside(words);
      }
    }
    if (graph_.programs.empty()) lexer_.fail("num_ranks is missing: begin with a line such as \"num_ranks 2\"");
    if (rank_ != none) lexer_.fail(fmt::format("the block of rank {} is not closed: add }}", rank_));
  }

 private:
  double number(std::string_view word, double least, double most, const char* what, bool is_whole = true) const {
    double value = 0;
    const auto [end, fault] = std::from_chars(word.data(), word.data() + word.size(), value);
    const bool is_number = fault == std::errc() && end == word.data() + word.size() && value >= least && value <= most;
    if (!is_number || (is_whole && value != static_cast<long>(value))) {
      lexer_.fail(
          fmt::format(R"("{}" is not {} within the limits of {:.0f} and {:.0f})", printable(word), what, least, most));
    }
    return value;
  }

  int rank_in(std::string_view word) const {
    return static_cast<int>(number(word, 0, graph_.ranks.size() - 1, "a rank"));
  }

  Tag tag_in(std::string_view word, Stage stage) const {
    Tag tag = any_tag;
    const auto [end, fault] = std::from_chars(word.data(), word.data() + word.size(), tag);
    if (word != "-1" && (fault != std::errc() || end != word.data() + word.size())) {
      lexer_.fail(fmt::format(R"("{}" is not a tag within the limits of 0 and 2^64 - 1)", printable(word)));
    }
    if (tag == any_tag && stage == sends)
      lexer_.fail(fmt::format("a send needs a tag of its own, and {} means any", word));
    return tag;
  }

  void read_outside(Words words) {
    if (rank_ != none && words[0] == "{") {
      is_open_ = true;
    } else if (words.size() == 2 && same_name(words[0], "num_ranks") && graph_.programs.empty()) {
      graph_.ranks = Grid({static_cast<int>(number(words[1], 1, limits::ranks, "a rank count"))});
      graph_.programs.resize(1);  // For ranks that have no block.
      graph_.program_of.assign(graph_.ranks.size(), 0);
    } else if (words.size() == 2 && same_name(words[0], "rank") && !graph_.programs.empty() && rank_ == none) {
      rank_ = rank_in(words[1]);
      if (graph_.program_of[rank_] != 0) lexer_.fail(fmt::format("rank {} has a block already: join the two", rank_));
    } else {
      lexer_.fail(fmt::format(R"(expected "{}", not "{}")", graph_.programs.empty() ? "num_ranks N" : "rank N {",
                              printable(words[0])));
    }
  }

  void read_in_block(Words words) {
    if (words[0] == "}") return close_block();
    const bool needs_end = words.size() == 3 && same_name(words[1], "requires");
    if (needs_end || (words.size() == 3 && same_name(words[1], "irequires"))) {
      if (++dependency_count_ > 2L * limits::listed_operations) lexer_.fail("the dependencies are past the limit");
      dependencies_.push_back({std::string(words[0]), std::string(words[2]), needs_end, lexer_.line()});
      return;
    }
    if (++operation_count_ > limits::listed_operations) {
      lexer_.fail(fmt::format("the operations are past the limit of {}", limits::listed_operations));
    }
    const bool has_label = words.size() > 2 && words[1] == ":";
    operations_.push_back({read_operation(words.subspan(has_label ? 2 : 0)), std::string(has_label ? words[0] : "")});
  }

  struct Options {
    Tag tag = 0;
    int cpu = 0;
    int nic = 0;
  };

  Options read_options(Words words, Stage stage) const {
    Options options;
    for (; !words.empty(); words = words.subspan(2)) {
      if (words.size() > 1 && same_name(words[0], "tag") && stage != calculations) {
        options.tag = tag_in(words[1], stage);
      } else if (words.size() > 1 && same_name(words[0], "cpu")) {
        options.cpu = static_cast<int>(number(words[1], 0, 255, "a cpu"));
      } else if (words.size() > 1 && same_name(words[0], "nic")) {
        options.nic = static_cast<int>(number(words[1], 0, limits::goal_nics - 1, "a nic"));
      } else {
        lexer_.fail(fmt::format(R"(expected tag, cpu or nic and its number, not "{}")", printable(words[0])));
      }
    }
    return options;
  }

  Task read_operation(Words words) const {
    if (same_name(words[0], "calc") && words.size() >= 2) {
      const Compute calc{{.work = 1e-9 * number(words[1], 0, 1e18, "a count of nanoseconds", false)}, Lane::master};
      return {.action = calc, .stage = calculations, .thread = read_options(words.subspan(2), calculations).cpu};
    }
    const bool is_send = same_name(words[0], "send");
    if ((!is_send && !same_name(words[0], "recv")) || words.size() < 4 ||
        !same_name(words[2], is_send ? "to" : "from")) {
      lexer_.fail(R"(write "calc NS", "send Nb to R", "recv Nb from R", "A requires B" or "A irequires B")");
    }
    std::string_view size = words[1];
    if (size.ends_with('b') || size.ends_with('B')) size.remove_suffix(1);
    const double bytes = number(size, 0, 1e18, "a size such as 8b");
    const int peer = !is_send && is_any_source(words[3]) ? none : rank_in(words[3]);
    const Options options = read_options(words.subspan(4), is_send ? sends : receives);
    if (is_send)
      return {.action = Send{.bytes = bytes, .to = peer, .tag = options.tag, .nic = options.nic},
              .mode = Mode::detached,
              .stage = sends,
              .thread = options.cpu};
    return {.action = Receive{bytes, peer, options.tag}, .mode = Mode::detached, .stage = receives, .thread = none};
  }

  void close_block() {
    std::vector<int> order(operations_.size());
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(),
              [&](int one, int other) { return sort_key(operations_[one]) < sort_key(operations_[other]); });
    graph_.program_of[rank_] = std::ssize(graph_.programs);
    Program& program = graph_.programs.emplace_back();
    program.reserve(order.size());
    std::unordered_map<std::string_view, int> positions;
    for (const int index : order) {
      auto& [task, label] = operations_[index];
      if (!label.empty() && !positions.try_emplace(label, program.size()).second) {
        lexer_.fail(fmt::format(R"(rank {} has the label "{}" twice: rename one)", rank_, printable(label)));
      }
      const auto [name, is_new] = names_.try_emplace(label.empty() ? graph_.stages[task.stage] : label, names_.size());
      if (is_new) graph_.names.push_back(name->first);
      task.name = name->second;
      program.push_back(std::move(task));
    }
    for (const Dependency& dependency : dependencies_) {
      const auto position_of = [&](const std::string& label) {
        const auto found = positions.find(label);
        if (found != positions.end()) return found->second;
        lexer_.fail(fmt::format(R"(rank {} has no label "{}": define it, or correct it)", rank_, printable(label)),
                    dependency.line);
      };
      Task& task = program[position_of(dependency.label)];
      (dependency.needs_end ? task.after : task.after_start).push_back(position_of(dependency.needed));
    }
    operations_.clear();
    dependencies_.clear();
    rank_ = none;
    is_open_ = false;
  }

  GoalLexer lexer_;
  Graph& graph_;
  int rank_ = none;
  bool is_open_ = false;
  std::vector<Operation> operations_;
  std::vector<Dependency> dependencies_;
  std::unordered_map<std::string, int> names_;
  long operation_count_ = 0;
  long dependency_count_ = 0;
};

}  // namespace

void read_goal(std::istream& stream, const std::string& origin, Graph& graph) {
  GoalReader(stream, origin, graph).read();
}

}  // namespace overlapsim
