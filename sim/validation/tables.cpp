#include "validation/tables.hpp"

#include <algorithm>
#include <cmath>

#include <boost/math/statistics/univariate_statistics.hpp>
#include <nlohmann/json.hpp>

#include "base/names.hpp"

namespace overlapsim {
namespace {

std::string figure_text(const Json& number, const std::string& unit) {
  const double value = number;
  return (value >= 1e4 ? fmt::format("{:.0f}", value) : fmt::format("{:.4g}", value)) +
         (unit.empty() ? "" : " " + printable(unit));
}

/// The line of the rows whose `key` is `value`, or of all if there is no key. Empty if it has no measurements.
std::vector<std::string> errors_line(const Json& report, const std::string& title, const char* key,
                                     const std::string& value) {
  std::vector<double> ours;
  std::vector<double> trends;
  std::vector<double> insides;
  int in_view = 0;
  for (const Json& row : report["rows"]) {
    if (row["role"] == "given" || row["is_measurement"] == false ||
        (key != nullptr && row.value(key, "others") != value))
      continue;
    const double measured = row["published"];
    ours.push_back(std::abs(row["predicted"].get<double>() / measured - 1));
    if (row.contains("trend")) trends.push_back(std::abs(row["trend"].get<double>() / measured - 1));
    if (row.contains("interval"))
      insides.push_back(row["interval"][0] <= measured && row["interval"][1] >= measured ? 1 : 0);
    in_view += row["in_view"] == true ? 1 : 0;
  }
  if (ours.empty()) return {};
  using boost::math::statistics::mean;
  using boost::math::statistics::median;
  const bool has_trend = trends.size() == ours.size();
  return {title,
          std::to_string(ours.size()),
          std::to_string(in_view),
          percent_text(median(ours)),
          percent_text(mean(ours)),
          has_trend ? percent_text(median(trends)) : "",
          has_trend ? percent_text(mean(trends)) : "",
          insides.size() == ours.size() ? percent_text(mean(insides)) : ""};
}

}  // namespace

bool is_gated(const Json& row) { return row["role"] == "predicted" || row["role"] == "explained"; }

Table figures_table(const Json& report, bool with_timings) {
  Table table{{"Experiment", "Role", "Quantity", "Published", "Simulated", "Error", "Limit", "Verdict"}};
  for (const Json& row : report["rows"]) {
    if (row.contains("family") && !with_timings) continue;
    const bool is_order = row["gate"] == "above";
    const char* verdict =
        row["pass"] == true ? "pass" : (row["ci"] == true ? (is_gated(row) ? "known miss" : "miss") : "FAIL");
    table.push_back({printable(row["experiment"].get<std::string>()), row["role"],
                     printable(row["quantity"].get<std::string>()),
                     (is_order ? "above " : "") + figure_text(row["published"], row["unit"]),
                     figure_text(row["predicted"], row["unit"]), is_order ? "" : change_text(row["error"]),
                     row["gate"].is_null() ? "" : (is_order ? "order" : row["gate"].get<std::string>()),
                     row["gate"].is_null() ? "" : verdict});
  }
  return table;
}

Table errors_table(const Json& report) {
  Table table{{"Measurements", "Rows", "Seen beforehand", "Median error", "Mean error", "Trend line's median",
               "Trend line's mean", "Inside the interval"}};
  for (const auto& citation : report["citations"].items())
    table.push_back(errors_line(report, printable(citation.key()), "experiment", citation.key()));
  for (const std::string family : {"collectives", "codes", "others"})
    table.push_back(errors_line(report, "All " + family, "family", family));
  table.push_back(errors_line(report, "All", nullptr, ""));
  std::erase_if(table, std::mem_fn(&std::vector<std::string>::empty));
  return table;
}

std::string gates_text(const Json& report) {
  int gates = 0;
  int held = 0;
  int failed = 0;
  for (const Json& row : report["rows"]) {
    if (!is_gated(row) || row["gate"].is_null()) continue;
    ++gates;
    held += row["pass"] == true ? 1 : 0;
    failed += row["ci"] == false ? 1 : 0;
  }
  return fmt::format("{} of the {} checks pass. Of the others, {} missed as expected, and {} failed.\n", held, gates,
                     gates - held - failed, failed);
}

}  // namespace overlapsim
