#include "machine/host_file.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/names.hpp"
#include "input/text_file.hpp"

namespace overlapsim {
namespace {

constexpr std::size_t longest_host_name = 255;

bool is_digits(std::string_view word) { return !word.empty() && word.find_first_not_of("0123456789") == word.npos; }

/// Words with one space between them, and none around an equals sign. Hydra's bindings go, as they hold commas.
std::string tidied(std::string_view text) {
  std::string tidy;
  for (const std::string_view word : split_words(text)) {
    if (word.starts_with("binding=")) continue;
    if (!tidy.empty() && !tidy.ends_with('=') && !word.starts_with('=')) tidy += ' ';
    tidy += word;
  }
  return tidy;
}

/// Grid Engine writes a host and its slots, and then a queue such as all.q@host and the cores.
std::string_view without_queue(std::string_view line) {
  const std::vector<std::string_view> words = split_words(line);
  const bool has_queue = words.size() > 2 && is_digits(words[1]) && words[2].find('@') != std::string_view::npos;
  return has_queue ? line.substr(0, words[2].data() - line.data()) : line;
}

class HostFileReader {
 public:
  explicit HostFileReader(const std::string& origin) : origin_(origin) {}

  std::vector<HostEntry> read(std::string_view text) {
    for (const Line& line : content_lines(text)) {
      line_ = line.number;
      const std::string tidy = tidied(line.text);
      if (lower_case(tidy.substr(0, 5)) == "rank " && tidy.find_first_of("0123456789") == 5 &&
          tidy.find('=') != tidy.npos) {
        read_rank(std::string_view(tidy).substr(5));
      } else {
        for (const std::string_view item : split_at_commas(without_queue(tidy))) read_hosts(item);
      }
      if (!entries_.empty() && !by_rank_.empty()) fail("write either hosts or lines such as \"rank 0=host\", not both");
    }
    for (auto& [rank, entry] : by_rank_) {
      line_ = entry.line;
      if (rank != std::ssize(entries_)) fail(fmt::format("rank {} has no line", entries_.size()));
      entries_.push_back(std::move(entry));
    }
    if (entries_.empty()) refuse("{}: the file names no host", origin_);
    return std::move(entries_);
  }

 private:
  /// Numbers in brackets. The first one's leading zeros set the width of all.
  struct Range {
    long first;
    long last;
    std::size_t width;
  };

  [[noreturn]] void fail(const std::string& message) const { refuse("{}, line {}: {}", origin_, line_, message); }

  long number(std::string_view word, long least, long most) const {
    long value = 0;
    if (!is_digits(word) || std::from_chars(word.data(), word.data() + word.size(), value).ec != std::errc() ||
        value < least || value > most) {
      fail(fmt::format(R"("{}" is not a whole number within the limits of {} and {})", printable(word), least, most));
    }
    return value;
  }

  int count(std::string_view word) const { return static_cast<int>(number(word, 1, limits::ranks)); }

  /// "3=host slot=0:0-2". The cores are passed over, since a node's are alike here.
  void read_rank(std::string_view text) {
    const std::size_t equals = text.find('=');
    const auto rank = static_cast<int>(number(text.substr(0, equals), 0, limits::ranks));
    const std::string name(text.substr(equals + 1, text.find(' ', equals) - equals - 1));
    check_name(name);
    if (!by_rank_.try_emplace(rank, HostEntry{.name = name, .line = line_, .slots = 1, .is_pinned = true}).second)
      fail(fmt::format("rank {} is listed twice", rank));
  }

  /// "n[1-2]:4", "me@n1*4", "n1 slots=4 max_slots=8" or "n1 4".
  void read_hosts(std::string_view item) {
    if (item.empty()) return;
    if (const std::size_t at = item.find_first_of("@ "); at != item.npos && item[at] == '@') item.remove_prefix(at + 1);
    const std::size_t pattern_end = std::min(item.find_first_of(" :*", last_bracket(item)), item.size());
    HostEntry entry{.line = line_, .wraps = item.substr(pattern_end).starts_with(':')};
    std::optional<int> most_slots;
    for (const std::string_view word : split_words(item.substr(pattern_end), " :*")) {
      const std::size_t equals = word.find('=');
      const std::string_view key = word.substr(0, equals);
      if (equals == word.npos && (!is_digits(word) || entry.slots > 0)) {
        fail(fmt::format(
            R"("{}" is no count of slots. Write each host on a line of its own or after a comma, as in n1:4, and put # before a title)",
            printable(word)));
      }
      const auto is_among = [&](std::initializer_list<const char*> keys) {
        return std::any_of(keys.begin(), keys.end(), [&](const char* known) { return same_name(key, known); });
      };
      if (equals == word.npos || is_among({"slots", "cpu", "count"})) {
        entry.slots = count(word.substr(equals == word.npos ? 0 : equals + 1));
      } else if (is_among({"max_slots", "slots_max"})) {
        most_slots = count(word.substr(equals + 1));
      } else if (!is_among({"ifhn", "user", "username", "port"})) {
        fail(fmt::format(R"("{}" is not understood: write the count of ranks as in slots=4)", printable(word)));
      }
    }
    if (entry.slots == 0) entry.slots = most_slots.value_or(0);
    for (std::string& name : expand(item.substr(0, pattern_end))) {
      check_name(name);
      if (is_digits(name) && !entries_.empty() && entries_.back().line == line_ && !is_digits(entries_.back().name)) {
        fail(fmt::format(R"("{0}" could be a host or a count: write a count as in {1}:{0})", name,
                         printable(entries_.back().name)));
      }
      entries_.emplace_back(entry).name = std::move(name);
    }
  }

  /// Spaces within brackets belong to the name's pattern.
  static std::size_t last_bracket(std::string_view item) {
    const std::size_t open = item.find('[');
    return open < item.find_first_of(" :*") ? std::min(item.rfind(']'), item.size()) : 0;
  }

  std::vector<Range> read_ranges(std::string_view list) const {
    std::vector<Range> ranges;
    for (const std::string_view item : split_at_commas(list)) {
      const std::string_view first = trimmed(item.substr(0, item.find('-')));
      const long from = number(first, 0, 1e15);
      ranges.push_back(
          {from, first == item ? from : number(trimmed(item.substr(item.find('-') + 1)), from, 1e15), first.size()});
    }
    return ranges;
  }

  /// "r[1-2]n[08-09]" is r1n08, r1n09, r2n08 and r2n09.
  std::vector<std::string> expand(std::string_view pattern) const {
    std::vector<std::string> names{""};
    for (std::size_t open = pattern.find('['); open != pattern.npos; open = pattern.find('[')) {
      const std::size_t close = pattern.find(']', open);
      if (close == pattern.npos) fail("a bracket is not closed: write a range as in n[01-04,9]");
      const std::vector<Range> ranges = read_ranges(pattern.substr(open + 1, close - open - 1));
      double numbers = 0;
      for (const Range& range : ranges) numbers += static_cast<double>(range.last - range.first + 1);
      if (numbers * std::ssize(names) + std::ssize(entries_) > limits::nodes)
        fail(fmt::format("the hosts are past the limit of {}", limits::nodes));
      std::vector<std::string> longer;
      for (const std::string& start : names) {
        for (const auto& [first, last, width] : ranges) {
          for (long value = first; value <= last; ++value) {
            check_length(longer.emplace_back(fmt::format("{}{}{:0{}}", start, pattern.substr(0, open), value, width)));
          }
        }
      }
      names = std::move(longer);
      pattern.remove_prefix(close + 1);
    }
    for (std::string& name : names) check_length(name += pattern);
    return names;
  }

  void check_length(const std::string& name) const {
    if (name.size() > longest_host_name)
      fail(fmt::format("a host's name is past the limit of {} characters", longest_host_name));
  }

  void check_name(const std::string& name) const {
    if (name.empty() || name.find_first_of("=];/") != name.npos) {
      fail(fmt::format(R"("{}" is no host name: write as in n1, n1:4, n1 slots=4 or n[1-4])", printable(name)));
    }
  }

  const std::string& origin_;
  int line_ = 0;
  std::vector<HostEntry> entries_;
  std::map<int, HostEntry> by_rank_;
};

}  // namespace

std::vector<HostEntry> parse_host_file(std::string_view text, const std::string& origin) {
  return HostFileReader(origin).read(text);
}

std::string host_key(std::string_view name) {
  std::string key;
  for (std::size_t at = 0; at < name.size();) {
    const std::size_t digits = std::min(name.find_first_not_of("0123456789", at), name.size()) - at;
    if (digits > 0) key.append(20 - std::min<std::size_t>(digits, 20), '0');
    key += name.substr(at, std::max<std::size_t>(digits, 1));
    at += std::max<std::size_t>(digits, 1);
  }
  return lower_case(key);
}

}  // namespace overlapsim
