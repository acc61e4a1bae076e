#include <algorithm>
#include <charconv>
#include <map>
#include <set>

#include "input/text_file.hpp"
#include "machine/rank_map.hpp"

namespace overlapsim {
namespace {

struct Line {
  int number;
  std::string_view text;
};

/// Without empty lines and # comments.
std::vector<Line> content_lines(std::string_view text) {
  std::vector<Line> lines;
  int number = 0;
  for (const std::string_view line : split_lines(text)) {
    const std::string_view content = trimmed(line.substr(0, line.find('#')));
    ++number;
    if (!content.empty()) lines.push_back({number, content});
  }
  return lines;
}

/// Puts node9 before node10.
std::string natural_key(std::string_view name) {
  std::string key;
  for (std::size_t at = 0; at < name.size();) {
    const std::size_t digits = std::min(name.find_first_not_of("0123456789", at), name.size()) - at;
    if (digits > 0) key.append(20 - std::min<std::size_t>(digits, 20), '0');
    key += name.substr(at, std::max<std::size_t>(digits, 1));
    at += std::max<std::size_t>(digits, 1);
  }
  return lower_case(key);
}

class MapReader {
 public:
  MapReader(std::string_view text, const Allocation& allocation, const std::string& origin)
      : lines_(content_lines(text)), allocation_(allocation), origin_(origin), filled_(allocation.block.size()) {
    if (lines_.empty()) refuse("{}: the rank map is empty: it needs {} ranks", origin, allocation.ranks);
  }

  /// "(x,y,z)" for Fujitsu, and "x y z t" for Blue Gene.
  std::vector<int> coordinates(bool with_core) {
    const Grid& block = allocation_.block;
    std::set<std::pair<int, int>> taken;
    for (const Line& line : lines_) {
      Shape node = numbers(line, line.text);
      if (std::ssize(node) != block.axes() + (with_core ? 1 : 0)) {
        fail(line, fmt::format("the job's block is {}, so write {} coordinates{}", shape_text(block.extents()),
                               block.axes(), with_core ? " and the core" : ""));
      }
      const int core = node.back();
      node.resize(block.axes());
      if (!std::equal(node.begin(), node.end(), block.extents().begin(), std::less<>())) {
        fail(line, fmt::format("{} is outside the job's block, {}: set job.shape to the shape that the map is for",
                               coordinates_text(node), shape_text(block.extents())));
      }
      append(line, block.point(node));
      if (with_core && (core >= allocation_.ranks_per_node || !taken.emplace(block.point(node), core).second)) {
        fail(line,
             fmt::format("core {} of {} is taken, or not below job.ranks_per_node", core, coordinates_text(node)));
      }
    }
    return finish();
  }

  /// An order such as TXYZ or ABCDET, or coordinates.
  std::vector<int> blue_gene() {
    const std::string order(lines_[0].text);
    if (lines_.size() > 1 || std::isalpha(static_cast<unsigned char>(order[0])) == 0) return coordinates(true);
    try {
      return map_ranks({.kind = MappingKind::order, .order = order}, allocation_);
    } catch (const InputError& error) {
      fail(lines_[0], error.what());
    }
  }

  std::vector<int> slurm(const std::vector<std::string>& hosts) {
    std::map<std::string, std::size_t> positions;
    for (const std::string& host : hosts) positions.emplace(natural_key(host), positions.size());
    if (hosts.empty()) {
      for (const Line& line : lines_) positions.emplace(natural_key(line.text), 0);
      std::size_t next = 0;
      for (auto& entry : positions) entry.second = next++;
    }
    const std::vector<int> nodes = allocation_.free_nodes();
    for (const Line& line : lines_) {
      if (line.text.find_first_of(" \t,*[") != line.text.npos) fail(line, "write one host name a line, for one rank");
      const auto found = positions.find(natural_key(line.text));
      if (found == positions.end()) fail(line, fmt::format("{} is not in the list of hosts", printable(line.text)));
      if (found->second >= nodes.size()) fail(line, fmt::format("the map names more hosts than {}", nodes.size()));
      append(line, nodes[found->second]);
    }
    return finish();
  }

  /// Ranks and ranges of ranks, in the order of the cores that they fill.
  std::vector<int> cray() {
    const std::vector<int> nodes = allocation_.free_nodes();
    std::vector<int> node_of(allocation_.ranks, none);
    int slot = 0;
    for (const Line& line : lines_) {
      for (const std::string_view word : split_words(line.text, ",; \t")) {
        const Shape ends = numbers(line, word, "-");
        if (ends.empty() || ends.size() > 2 || word.front() == '-' || word.back() == '-' ||
            ends.front() > ends.back()) {
          fail(line, fmt::format(R"("{}" is neither a rank nor a range such as 0-15)", printable(word)));
        }
        for (int rank = ends.front(); rank <= ends.back(); ++rank) {
          if (rank >= allocation_.ranks) fail(line, fmt::format("the job has no rank {}", rank));
          if (node_of[rank] != none) fail(line, fmt::format("rank {} is listed twice", rank));
          node_of[rank] = nodes[slot++ / allocation_.ranks_per_node];
        }
      }
    }
    const auto missing = std::find(node_of.begin(), node_of.end(), none);
    if (missing != node_of.end()) fail_missing(missing - node_of.begin());
    return node_of;
  }

 private:
  [[noreturn]] void fail(const Line& line, const std::string& message) const {
    refuse("{}, line {}: {}", origin_, line.number, message);
  }

  [[noreturn]] void fail_missing(std::ptrdiff_t rank) const {
    fail(lines_.back(), fmt::format("the map ends without rank {}: the job has {} ranks", rank, allocation_.ranks));
  }

  Shape numbers(const Line& line, std::string_view text, std::string_view separators = "(),; \t") const {
    Shape values;
    for (const std::string_view word : split_words(text, separators)) {
      const auto [end, fault] = std::from_chars(word.data(), word.data() + word.size(), values.emplace_back());
      if (fault != std::errc() || end != word.data() + word.size() || values.back() < 0) {
        fail(line, fmt::format(R"("{}" is not a whole number from 0 up: start a comment with #)", printable(word)));
      }
    }
    return values;
  }

  void append(const Line& line, int node) {
    const auto name = [&] { return coordinates_text(allocation_.block.coordinates(node)); };
    if (std::ssize(node_of_) == allocation_.ranks)
      fail(line, fmt::format("the job has only {} ranks", allocation_.ranks));
    if (allocation_.is_hole[node]) fail(line, fmt::format("node {} is a hole in the allocation", name()));
    if (filled_[node]++ == allocation_.ranks_per_node) {
      fail(line, fmt::format("node {} is overfull: job.ranks_per_node is {}", name(), allocation_.ranks_per_node));
    }
    if (filled_[node] == 1 && ++used_nodes_ > allocation_.nodes) {
      fail(line, fmt::format("the map uses more than the job's {} nodes: lower job.ranks_per_node", allocation_.nodes));
    }
    node_of_.push_back(node);
  }

  std::vector<int> finish() const {
    if (std::ssize(node_of_) < allocation_.ranks) fail_missing(std::ssize(node_of_));
    return node_of_;
  }

  std::vector<Line> lines_;
  const Allocation& allocation_;
  const std::string& origin_;
  std::vector<int> filled_;
  int used_nodes_ = 0;
  std::vector<int> node_of_;
};

}  // namespace

std::vector<std::string> read_hosts(const std::filesystem::path& file) {
  const std::string text = read_text_file(file);
  std::vector<std::string> hosts;
  std::set<std::string> seen;
  for (const Line& line : content_lines(text)) {
    if (line.text.find_first_of(" \t,*[") != line.text.npos || !seen.insert(natural_key(line.text)).second) {
      refuse("{}, line {}: write each host once, on a line of its own", file.string(), line.number);
    }
    hosts.emplace_back(line.text);
  }
  if (hosts.empty()) refuse("{}: the list of hosts is empty", file.string());
  return hosts;
}

std::vector<int> parse_rank_map(std::string_view text, MapFormat format, const Allocation& allocation,
                                const std::vector<std::string>& hosts, const std::string& origin) {
  MapReader reader(text, allocation, origin);
  switch (format) {
    case MapFormat::fujitsu:
      return reader.coordinates(false);
    case MapFormat::blue_gene:
      return reader.blue_gene();
    case MapFormat::slurm:
      return reader.slurm(hosts);
    default:
      return reader.cray();
  }
}

std::vector<int> read_rank_map(const Mapping& mapping, const Allocation& allocation) {
  const auto hosts = mapping.hosts.empty() ? std::vector<std::string>() : read_hosts(mapping.hosts);
  return parse_rank_map(read_text_file(mapping.file), mapping.format, allocation, hosts, mapping.file.string());
}

}  // namespace overlapsim
