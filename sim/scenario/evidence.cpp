#include "scenario/evidence.hpp"

#include <algorithm>
#include <cmath>

#include <nlohmann/json.hpp>

#include "base/limits.hpp"

namespace overlapsim {

namespace {

/// Real codes lose more at scale than the model: they wait for slow ranks, and their routes collide.
constexpr double usual_drift = 0.15;

}  // namespace

double Evidence::drift_to(int nodes) const {
  if (runs.empty()) return 1;
  const int smallest = std::ranges::min(runs, {}, &Run::nodes).nodes;
  return std::pow(1 + drift, std::log2(1.0 * std::max(nodes, smallest) / drift_from));
}

void declare_evidence(Form& form, Evidence& evidence) {
  form.custom("links", {"list"}, "The kinds of link that the measured runs used", [&evidence](const Value& list) {
    for (const Value& item : list.items()) evidence.links.push_back(item.text());
  });
  form.number("scatter", evidence.scatter, 0, 100, "The standard error of the logarithms of the fitted times");
  form.number("drift", evidence.drift, 0, 1, "Messages cost this share more for each doubling of the nodes")
      .in_doubt(1.5)
      .prior = usual_drift;
  form.count("drift_from", evidence.drift_from, 1, limits::nodes, "The nodes on which the drift has no effect");
  form.custom("runs", {"list of {nodes, ranks_per_node, threads, work, variant}"}, "What was measured",
              [&evidence](const Value& list) {
                for (const Value& item : list.items()) {
                  Evidence::Run& run = evidence.runs.emplace_back();
                  Form keys;
                  keys.count("nodes", run.nodes, 1, limits::nodes, "");
                  keys.count("ranks_per_node", run.ranks_per_node, 1, limits::cores, "");
                  keys.count("threads", run.threads, 1, limits::cores, "");
                  keys.quantity("work", run.work, Dimension::time, "");
                  keys.text("variant", run.variant, "");
                  keys.read(item);
                }
              });
}

Json evidence_json(const Evidence& evidence) {
  Json runs = Json::array();
  for (const Evidence::Run& run : evidence.runs) {
    const Json entry{{"nodes", run.nodes},
                     {"ranks_per_node", run.ranks_per_node},
                     {"threads", run.threads},
                     {"work", quantity_text(run.work, Dimension::time)},
                     {"variant", run.variant}};
    if (std::find(runs.begin(), runs.end(), entry) == runs.end()) runs.push_back(entry);
  }
  return {{"links", evidence.links},
          {"scatter", std::round(1e4 * evidence.scatter) / 1e4},
          {"drift", evidence.drift},
          {"drift_from", evidence.drift_from},
          {"runs", runs}};
}

Evidence::Run run_of(const Json& result) {
  std::vector<std::string> choices;
  for (const auto& fact : result["schedule"].items()) {
    if (fact.value().is_string() && fact.key() != "kind" && fact.key() != "split")
      choices.push_back(fact.key() + " " + fact.value().get<std::string>());
  }
  return {result["nodes"], result["ranks_per_node"], result["threads"], result["rank_work_per_step_s"],
          joined(choices)};
}

std::vector<std::string> untouched_links(const Evidence& evidence, const Json& result) {
  std::vector<std::string> kinds;
  for (const Json& link : result["links"]) {
    const std::string kind = link["kind"];
    if (std::ranges::count(evidence.links, kind) + std::ranges::count(kinds, kind) == 0) kinds.push_back(kind);
  }
  return kinds;
}

}  // namespace overlapsim
