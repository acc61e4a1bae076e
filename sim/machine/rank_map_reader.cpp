#include <algorithm>
#include <charconv>
#include <map>
#include <set>

#include "input/text_file.hpp"
#include "machine/rank_map.hpp"

namespace overlapsim {
namespace {

constexpr std::string_view coordinate_separators = "(),; \t";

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

  /// Hosts take the allocation's nodes in the order of `hosts`, or else of their names.
  std::vector<int> slurm(const std::vector<HostEntry>& by_rank, const std::vector<std::string>& hosts) {
    std::map<std::string, std::size_t> positions;
    for (const std::string& host : hosts) positions.emplace(host_key(host), positions.size());
    if (hosts.empty()) {
      for (const HostEntry& entry : by_rank) positions.emplace(host_key(entry.name), 0);
      std::size_t next = 0;
      for (auto& entry : positions) entry.second = next++;
    }
    const std::vector<int> nodes = allocation_.free_nodes();
    for (const HostEntry& entry : by_rank) {
      const Line line{entry.line, entry.name};
      const auto found = positions.find(host_key(entry.name));
      if (found == positions.end()) fail(line, fmt::format("{} is not in the list of hosts", printable(entry.name)));
      if (found->second >= nodes.size())
        fail(line, fmt::format("the map names more hosts than the job's {} nodes", nodes.size()));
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

  Shape numbers(const Line& line, std::string_view text, std::string_view separators = coordinate_separators) const {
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
      fail(line, fmt::format("the map uses more than the job's {} nodes: change job.nodes", allocation_.nodes));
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

/// Words that are no coordinates are left for the reader to refuse.
void widen(Shape& bounds, const std::vector<std::string>& words) {
  if (bounds.empty()) bounds.resize(words.size(), 1);
  for (std::size_t axis = 0; axis < std::min(bounds.size(), words.size()); ++axis) {
    short coordinate = 0;
    std::from_chars(words[axis].data(), words[axis].data() + words[axis].size(), coordinate);
    bounds[axis] = std::max(bounds[axis], coordinate + 1);
  }
}

}  // namespace

std::vector<std::string> read_hosts(const std::filesystem::path& file) {
  std::vector<std::string> hosts;
  std::set<std::string> seen;
  for (const HostEntry& entry : parse_host_file(read_text_file(file), file.string())) {
    if (seen.insert(host_key(entry.name)).second) hosts.push_back(entry.name);
  }
  return hosts;
}

RankMap::RankMap(std::string text, MapFormat format, const RankCounts& job, std::string origin)
    : text_(std::move(text)), format_(format), origin_(std::move(origin)) {
  std::set<std::string> nodes;
  if (format == MapFormat::slurm) {
    const std::vector<HostEntry> entries = parse_host_file(text_, origin_);
    for (const int entry : deal_ranks(entries, job, origin_)) {
      if (hosts_by_rank_.empty() || hosts_by_rank_.back().name != entries[entry].name)
        nodes.insert(host_key(entries[entry].name));
      hosts_by_rank_.push_back(entries[entry]);
    }
  } else if (format != MapFormat::cray) {
    for (const Line& line : content_lines(text_)) {
      std::vector<std::string> words;
      for (const std::string_view word : split_words(line.text, coordinate_separators))
        words.emplace_back(word.substr(std::min(word.find_first_not_of('0'), word.size())));
      if (format == MapFormat::blue_gene && !words.empty()) words.pop_back();
      if (nodes.insert(joined(words)).second) widen(bounds_, words);
    }
  }
  nodes_ = std::clamp<int>(std::ssize(nodes), ceil_div(job.ranks, job.ranks_per_node), job.ranks);
}

std::vector<int> RankMap::place(const Allocation& allocation, const std::vector<std::string>& hosts) const {
  MapReader reader(text_, allocation, origin_);
  switch (format_) {
    case MapFormat::fujitsu:
      return reader.coordinates(false);
    case MapFormat::blue_gene:
      return reader.blue_gene();
    case MapFormat::slurm:
      return reader.slurm(hosts_by_rank_, hosts);
    default:
      return reader.cray();
  }
}

}  // namespace overlapsim
