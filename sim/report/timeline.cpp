#include "report/timeline.hpp"

#include <algorithm>
#include <map>

#include <nlohmann/json.hpp>

#include "graph/groups.hpp"
#include "report/table.hpp"

namespace overlapsim {
namespace {

/// Finds whom the traced ranks' transfers reach.
class Receivers {
 public:
  Receivers(const Setup& setup, const std::vector<int>& traced) : setup_(setup), traced_(traced) {}

  /// Absent if the rank sends nothing in that round. Of a round among all pairs, the traced members alone.
  std::optional<std::vector<int>> of(const Transfer& transfer) {
    const Task& task = *transfer.task;
    const Grid& ranks = setup_.graph.ranks;
    if (task.sends()) return std::vector{task.destination(ranks, transfer.rank)};
    const auto& collective = task.as<Collective>();
    std::vector<int> found;
    if (!transfer.pattern) return found;
    if (transfer.pattern->kind == Pattern::Kind::all_pairs) {
      std::copy_if(traced_.begin(), traced_.end(), std::back_inserter(found), [&](int rank) {
        return rank != transfer.rank && in_one_group(ranks, collective.axes, rank, transfer.rank);
      });
      return found;
    }
    const Formation& formation = formation_of(collective, transfer.rank);
    const int receiver = transfer.pattern->receiver(formation.grid, places_.at({&formation, transfer.rank}));
    return receiver == none ? std::nullopt : std::optional(std::vector{formation.members[receiver]});
  }

 private:
  const Formation& formation_of(const Collective& collective, int rank) {
    const Groups& groups = groups_.try_emplace(collective.axes, setup_.graph.ranks, collective.axes).first->second;
    const Algorithm algorithm = choose_algorithm(collective, groups.size(), setup_.platform.mpi);
    const auto [entry, is_new] = formations_.try_emplace({groups.axes(), algorithm, groups.first_member(rank)});
    Formation& formation = entry->second;
    if (!is_new) return formation;
    formation = form_up(groups.members(rank), algorithm, setup_.platform, setup_.placement);
    for (const int traced : traced_) {
      places_[{&formation, traced}] =
          std::find(formation.members.begin(), formation.members.end(), traced) - formation.members.begin();
    }
    return formation;
  }

  const Setup& setup_;
  const std::vector<int>& traced_;
  std::map<AxisSet, Groups> groups_;
  std::map<std::tuple<AxisSet, Algorithm, int>, Formation> formations_;  ///< Last in the key is the first member.
  std::map<std::pair<const Formation*, int>, int> places_;               ///< Of the traced ranks.
};

/// Upper case for communication, lower case for compute.
std::map<std::string, char> choose_letters(const Json& spans, std::string& legend) {
  std::map<std::string, char> letters;
  int communicating = 0;
  int computing = 0;
  for (const Json& span : spans) {
    const std::string stage = span["stage"];
    if (letters.contains(stage)) continue;
    const bool computes = span["op"] == "compute";
    const int count = computes ? computing++ : communicating++;
    letters[stage] = count < 26 ? static_cast<char>((computes ? 'a' : 'A') + count) : '#';
    if (count < 26) legend += fmt::format("{} {}  ", letters[stage], printable(stage));
  }
  return letters;
}

}  // namespace

Json make_timeline(const Setup& setup, const Outcome& outcome) {
  const Graph& graph = setup.graph;
  Json timeline{{"ranks", outcome.traced_ranks},
                {"threads", setup.working_threads()},
                {"spans", Json::array()},
                {"messages", Json::array()}};
  double end = 0;
  for (const Span& span : outcome.spans) {
    timeline["spans"].push_back({{"rank", span.rank},
                                 {"first_thread", span.first_thread},
                                 {"threads", span.threads},
                                 {"stage", graph.stages[span.task->stage]},
                                 {"name", graph.names[span.task->name]},
                                 {"op", op_name(span.task->action)},
                                 {"start_s", span.start},
                                 {"end_s", span.end}});
    end = std::max(end, span.end);
  }
  Receivers receivers(setup, outcome.traced_ranks);
  for (const Transfer& transfer : outcome.transfers) {
    const auto to = receivers.of(transfer);
    if (!to) continue;
    timeline["messages"].push_back({{"rank", transfer.rank},
                                    {"to", *to},
                                    {"stage", graph.stages[transfer.task->stage]},
                                    {"bytes", transfer.bytes},
                                    {"start_s", transfer.start},
                                    {"end_s", transfer.end}});
    end = std::max(end, transfer.end);
  }
  timeline["end_s"] = end;
  return timeline;
}

std::string timeline_text(const Json& timeline, int width) {
  const double end = timeline["end_s"];
  std::string legend;
  const std::map<std::string, char> letters = choose_letters(timeline["spans"], legend);
  // A column shows what goes on at its middle.
  const auto paint = [&](std::string& lane, const Json& span, char letter) {
    const auto column = [&](const char* key) {
      return std::min<long>(width, std::lround(span[key].get<double>() / end * width));
    };
    if (end > 0) std::fill(lane.begin() + column("start_s"), lane.begin() + column("end_s"), letter);
  };
  Table table;
  for (const int rank : timeline["ranks"]) {
    std::vector<std::string> lanes(timeline["threads"].get<int>(), std::string(width, '.'));
    for (const Json& span : timeline["spans"]) {
      for (int thread = 0; span["rank"] == rank && thread < span["threads"]; ++thread) {
        paint(lanes[span["first_thread"].get<int>() + thread], span, letters.at(span["stage"]));
      }
    }
    table.push_back({fmt::format("rank {}", rank), "master", lanes[0]});
    for (std::size_t first = 1, last = 1; first < lanes.size(); first = ++last) {
      while (last + 1 < lanes.size() && lanes[last + 1] == lanes[first]) ++last;
      table.push_back({"", last == first ? fmt::format("thread {}", first) : fmt::format("threads {}-{}", first, last),
                       lanes[first]});
    }
    std::string network(width, ' ');
    for (const Json& message : timeline["messages"]) {
      if (message["rank"] == rank) paint(network, message, '=');
    }
    table.push_back({"", "sending", network});
  }
  table.push_back({"", "", fmt::format("0{:>{}}", time_text(end), width - 1)});
  return table_text(table, "lll") + legend + ". idle\n";
}

}  // namespace overlapsim
