#include "report/timeline.hpp"

#include <algorithm>
#include <map>

#include <nlohmann/json.hpp>

#include "graph/groups.hpp"
#include "report/table.hpp"

namespace overlapsim {
namespace {

/// The ranks that a transfer is known to reach: of a collective, the traced members of the group.
std::vector<int> receivers(const Setup& setup, const Transfer& transfer, const std::vector<int>& traced) {
  const Task& task = *transfer.task;
  const Grid& ranks = setup.graph.ranks;
  if (task.sends()) return {task.destination(ranks, transfer.rank)};
  std::vector<int> members;
  for (const int rank : traced) {
    if (rank != transfer.rank && in_one_group(ranks, task.as<Collective>().axes, rank, transfer.rank))
      members.push_back(rank);
  }
  return members;
}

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
  for (const Transfer& transfer : outcome.transfers) {
    timeline["messages"].push_back({{"rank", transfer.rank},
                                    {"to", receivers(setup, transfer, outcome.traced_ranks)},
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

Json chrome_trace(const Json& timeline) {
  Json events = Json::array();
  const int network_lane = timeline["threads"];
  const auto microseconds = [](const Json& seconds) { return 1e6 * seconds.get<double>(); };
  const auto name_lane = [&](int rank, int lane, const std::string& name) {
    events.push_back(
        {{"ph", "M"}, {"name", "thread_name"}, {"pid", rank + 1}, {"tid", lane + 1}, {"args", {{"name", name}}}});
  };
  const auto add_slice = [&](const Json& name, const Json& category, int rank, int lane, double start,
                             double end) -> Json& {
    return events.emplace_back(Json{{"ph", "X"},
                                    {"name", name},
                                    {"cat", category},
                                    {"pid", rank + 1},
                                    {"tid", lane + 1},
                                    {"ts", start},
                                    {"dur", end - start}});
  };
  for (const int rank : timeline["ranks"]) {
    events.push_back(
        {{"ph", "M"}, {"name", "process_name"}, {"pid", rank + 1}, {"args", {{"name", fmt::format("rank {}", rank)}}}});
    for (int lane = 0; lane < network_lane; ++lane)
      name_lane(rank, lane, lane == 0 ? "master" : fmt::format("thread {}", lane));
    name_lane(rank, network_lane, "messages");
  }
  for (const Json& span : timeline["spans"]) {
    for (int thread = 0; thread < span["threads"]; ++thread) {
      add_slice(span["name"], span["op"], span["rank"], span["first_thread"].get<int>() + thread,
                microseconds(span["start_s"]), microseconds(span["end_s"]));
    }
  }
  // Slices of one lane may not cross, so a message is a mark at each end, and a flow between them.
  int flows = 0;
  for (const Json& message : timeline["messages"]) {
    const double start = microseconds(message["start_s"]);
    const double end = microseconds(message["end_s"]);
    const int sender = message["rank"];
    add_slice(message["stage"], "leaves", sender, network_lane, start, start)["args"] = {
        {"bytes", message["bytes"]}, {"to", message["to"]}, {"flight_us", end - start}};
    for (const int receiver : message["to"]) {
      if (std::find(timeline["ranks"].begin(), timeline["ranks"].end(), receiver) == timeline["ranks"].end()) continue;
      add_slice(message["stage"], "arrives", receiver, network_lane, end, end);
      Json flow{{"ph", "s"},         {"name", message["stage"]}, {"cat", "message"}, {"id", ++flows},
                {"pid", sender + 1}, {"tid", network_lane + 1},  {"ts", start}};
      events.push_back(flow);
      flow.update({{"ph", "f"}, {"bp", "e"}, {"pid", receiver + 1}, {"ts", end}});
      events.push_back(flow);
    }
  }
  return {{"displayTimeUnit", "ns"}, {"traceEvents", events}};
}

}  // namespace overlapsim
