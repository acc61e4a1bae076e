#include "report/timeline.hpp"

#include <algorithm>
#include <map>

#include <nlohmann/json.hpp>

#include "report/table.hpp"

namespace overlapsim {
namespace {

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

Json make_timeline(const Setup& setup, const Facts& facts, const Outcome& outcome) {
  const Graph& graph = setup.graph;
  Json timeline{{"ranks", outcome.traced_ranks},
                {"threads", setup.working_threads()},
                {"meanings", facts.stage_meanings},
                {"spans", Json::array()},
                {"messages", Json::array()}};
  double end = 0;
  int lanes = setup.working_threads();
  for (const Span& span : outcome.spans) {
    lanes = std::max(lanes, span.first_thread + span.threads);
    const bool is_launch = span.task->is_launched() && span.first_thread < setup.working_threads();
    timeline["spans"].push_back({{"rank", span.rank},
                                 {"first_thread", span.first_thread},
                                 {"threads", span.threads},
                                 {"stage", is_launch ? "launch" : graph.stages[span.task->stage]},
                                 {"name", graph.names[span.task->name]},
                                 {"op", is_launch ? "launch" : op_name(span.task->action)},
                                 {"step", span.step},
                                 {"start_s", span.start},
                                 {"end_s", span.end}});
    end = std::max(end, span.end);
  }
  for (const Transfer& transfer : outcome.transfers) {
    timeline["messages"].push_back({{"rank", transfer.rank},
                                    {"to", transfer.to},
                                    {"stage", graph.stages[transfer.task->stage]},
                                    {"bytes", transfer.bytes},
                                    {"start_s", transfer.start},
                                    {"end_s", transfer.end}});
    end = std::max(end, transfer.end);
  }
  if (lanes > setup.working_threads()) {
    timeline["streams"] = lanes - setup.working_threads();
    timeline["meanings"]["launch"] = "hand a kernel or a copy to the GPU";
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
    const std::size_t threads = timeline["threads"];
    std::vector<std::string> lanes(threads + timeline.value("streams", 0), std::string(width, '.'));
    for (const Json& span : timeline["spans"]) {
      for (int thread = 0; span["rank"] == rank && thread < span["threads"]; ++thread) {
        paint(lanes[span["first_thread"].get<int>() + thread], span, letters.at(span["stage"]));
      }
    }
    table.push_back({fmt::format("rank {}", rank), "master", lanes[0]});
    for (std::size_t first = 1, last = 1; first < threads; first = ++last) {
      while (last + 1 < threads && lanes[last + 1] == lanes[first]) ++last;
      table.push_back({"", last == first ? fmt::format("thread {}", first) : fmt::format("threads {}-{}", first, last),
                       lanes[first]});
    }
    for (std::size_t lane = threads; lane < lanes.size(); ++lane)
      table.push_back({"", fmt::format("stream {}", lane - threads), lanes[lane]});
    std::string network(width, ' ');
    for (const Json& message : timeline["messages"]) {
      if (message["rank"] == rank) paint(network, message, '=');
    }
    table.push_back({"", "sending", network});
  }
  table.push_back({"", "", fmt::format("0{:>{}}", time_text(end), width - 1)});
  return table_text(table, "lll") + legend + ". idle  = a message is under way\n";
}

}  // namespace overlapsim
