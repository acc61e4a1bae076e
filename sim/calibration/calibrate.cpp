#include "calibration/calibrate.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <set>

#include "calibration/size_ranges.hpp"
#include "report/table.hpp"
#include "scenario/platforms.hpp"
#include "scenario/simulation.hpp"

namespace overlapsim {
namespace {

/// osu_bw keeps so many messages in flight.
constexpr int stream_window = 64;

/// Below this size a ping-pong says little of the bandwidth.
constexpr double large_message = 256 * 1024;

Json benchmark_tasks(const Benchmark& benchmark, double bytes) {
  const std::string size = fmt::format("{} B", bytes);
  if (benchmark.kind == "barrier") return Json::array({{{"op", "barrier"}}});
  if (benchmark.is_collective()) {
    return Json::array({{{"op", benchmark.kind}, {"bytes", size}}});
  }
  const Json pair{{{"id", "send"}, {"op", "send"}, {"to", 1}, {"bytes", size}, {"only", {0}}, {"blocking", false}},
                  {{"id", "recv"}, {"op", "recv"}, {"from", 0}, {"only", {1}}, {"blocking", false}}};
  return Json::array({{{"repeat", benchmark.kind == "bandwidth" ? stream_window : 1}, {"tasks", pair}},
                      {{"op", "wait"}, {"for", Json::array({"send", "recv"})}}});
}

Observations observe(const Json& platform, const std::vector<Benchmark>& benchmarks) {
  Observations observations{{{{"platform", platform}, {"job", {{"threads", 1}}}}, "calibrate"}};
  Numbers messages;
  for (const Benchmark& benchmark : benchmarks) {
    for (const Benchmark::Point& point : benchmark.points) {
      const Json schedule{
          {"kind", "graph"}, {"ranks", benchmark.ranks}, {"tasks", benchmark_tasks(benchmark, point.bytes)}};
      observations.runs.push_back({"schedule=" + json_text(schedule), "platform.mpi.progress=async",
                                   fmt::format("job.ranks_per_node={}", ceil_div(benchmark.ranks, benchmark.nodes))});
      if (!benchmark.shape.empty()) observations.runs.back().push_back("job.shape=" + json_text(benchmark.shape));
      observations.figures.push_back(point.seconds);
      messages.push_back(benchmark.kind == "bandwidth" ? stream_window : 1);
    }
  }
  observations.figures_from = [messages](const std::vector<Json>& results) {
    Numbers figures;
    for (const Json& result : results) figures.push_back(result["time_s"].get<double>() / messages[figures.size()]);
    return figures;
  };
  return observations;
}

/// The start-up time: the least of the ping-pong's.
double least_time(const Benchmark& ping_pong, double bandwidth) {
  double least = unlimited;
  for (const auto& [bytes, seconds] : ping_pong.points)
    least = std::min(least, bytes <= 64 || least == unlimited ? seconds - bytes / bandwidth : least);
  return std::max(least, 0.0);
}

class Calibrator {
 public:
  Calibrator(const std::string& base, const std::vector<Benchmark>& benchmarks, const Runner& runner)
      : benchmarks_(benchmarks), runner_(runner), scenario_{{{"platform", {{"extends", base}}}}, "calibrate"} {}

  Calibration run() {
    const Benchmark* stream = find("bandwidth", 2);
    const Benchmark* ping_pong = find("ping-pong", 2);
    set_link_bandwidth(stream, ping_pong);
    if (stream != nullptr && stream->points.front().bytes <= 64) {
      const double start_up = ping_pong != nullptr ? least_time(*ping_pong, platform().network.link_bandwidth) : 0;
      const double each = stream->points.front().seconds;
      set("mpi.overhead", time_text(std::max(0.0, each - start_up / stream_window)), *stream);
    }
    if (ping_pong != nullptr) set_latencies(*ping_pong);
    set_within_node();
    fit_collectives(stream == nullptr);
    if (ping_pong != nullptr) set_latencies(*ping_pong);
    result_.platform = scenario_.document["platform"];
    result_.platform["sources"] = sources_;
    for (const Benchmark& benchmark : benchmarks_) measure_agreement(benchmark);
    return result_;
  }

 private:
  Platform platform() const {
    return read_platform(Value(resolve_platform(scenario_.document["platform"]), "platform"));
  }

  /// Of several such tables, the first.
  const Benchmark* find(const std::string& kind, int nodes) const {
    const auto found = std::find_if(benchmarks_.begin(), benchmarks_.end(), [&](const Benchmark& benchmark) {
      return benchmark.kind == kind && benchmark.nodes == nodes;
    });
    return found == benchmarks_.end() ? nullptr : &*found;
  }

  void set(const std::string& key, const std::string& value, const Benchmark& source) {
    scenario_ = with_settings(scenario_, {fmt::format("platform.{}={}", key, value)});
    sources_[key.substr(0, key.find('.', key.find('.') + 1))] =
        "Calibrated on " + std::filesystem::path(source.origin).filename().string();
  }

  /// The ports and the other kinds of link keep their ratios to it.
  void set_link_bandwidth(const Benchmark* stream, const Benchmark* ping_pong) {
    const Benchmark* source = stream != nullptr ? stream : ping_pong;
    if (source == nullptr) return;
    if (source->points.back().bytes < large_message) {
      result_.notes.push_back(source->origin +
                              " stops below 256 KiB, too small to tell the link's bandwidth: the base's stays.");
      return;
    }
    const NetworkSpec old = platform().network;
    const bool has_axis_bandwidth =
        !value_at(resolve_platform(scenario_.document["platform"]), "network.axis_bandwidth").is_null();
    const double scale = large_message_bandwidth(*source) / old.link_bandwidth;
    const auto scaled = [&](double bandwidth) { return quantity_text(bandwidth * scale, Dimension::bandwidth); };
    set("network.link_bandwidth", scaled(old.link_bandwidth), *source);
    if (old.injection_bandwidth != unlimited)
      set("network.injection_bandwidth", scaled(old.injection_bandwidth), *source);
    if (!has_axis_bandwidth) return;
    Json by_axis = Json::array();
    for (const double bandwidth : old.axis_bandwidth) by_axis.push_back(scaled(bandwidth));
    set("network.axis_bandwidth", json_text(by_axis), *source);
  }

  /// The two ranks are taken to be on neighbouring nodes.
  void set_latencies(const Benchmark& ping_pong) {
    const Platform now = platform();
    const double bandwidth = now.network.link_bandwidth;
    const double start_up = least_time(ping_pong, bandwidth);
    const int hops = now.network.topology == TopologyKind::torus ? 1 : 2;
    const double route = std::min(start_up, hops * now.network.hop_latency);
    const double overhead = std::min(start_up - route, now.mpi.overhead);
    if (route < hops * now.network.hop_latency) set("network.hop_latency", time_text(route / hops), ping_pong);
    if (overhead < now.mpi.overhead) set("mpi.overhead", time_text(overhead), ping_pong);
    set("mpi.latency", time_text(start_up - route - overhead), ping_pong);
    Json ranges = Json::array();
    for (const SizeRange& range : fit_size_ranges(ping_pong.points, start_up, bandwidth)) {
      ranges.push_back({{"from", fmt::format("{:.0f} B", range.from)},
                        {"extra_latency", time_text(range.extra_latency)},
                        {"link_share", std::stod(fmt::format("{:.4g}", std::max(1e-9, range.link_share)))}});
    }
    set("mpi.by_size", json_text(ranges), ping_pong);
  }

  void set_within_node() {
    const Benchmark* ping_pong = find("ping-pong", 1);
    const Benchmark* stream = find("bandwidth", 1);
    if (ping_pong != nullptr) {
      const double start_up = least_time(*ping_pong, large_message_bandwidth(*ping_pong));
      set("mpi.node_latency",
          time_text(std::max(0.0, ping_pong->points.front().bytes > 64
                                      ? start_up
                                      : ping_pong->points.front().seconds - platform().mpi.overhead)),
          *ping_pong);
    }
    if (stream == nullptr && ping_pong == nullptr) return;
    const Benchmark& source = stream != nullptr ? *stream : *ping_pong;
    const double rate = source.points.back().bytes / source.points.back().seconds;
    if (source.points.back().bytes >= large_message)
      set("mpi.copy_bandwidth", quantity_text(rate, Dimension::bandwidth), source);
    if (platform().mpi.node_bandwidth >= rate) {
      result_.notes.emplace_back(
          "One pair of ranks cannot tell mpi.node_bandwidth, which all ranks of a node share: the base's stays.");
    } else {
      set("mpi.node_bandwidth", quantity_text(rate, Dimension::bandwidth), source);
    }
  }

  void fit_collectives(bool fits_overhead) {
    std::vector<Benchmark> collectives;
    std::map<std::string, const Benchmark*> keys;
    for (const Benchmark& benchmark : benchmarks_) {
      if (!benchmark.is_collective() || benchmark.ranks < 2) continue;
      collectives.push_back(benchmark);
      keys["mpi.collective_latency." + benchmark.kind] = &benchmark;
      if (benchmark.kind != "alltoall") continue;
      if (benchmark.nodes > 2) keys["network.crowding_loss"] = &benchmark;
      const auto differs = [&](const Benchmark& other) {
        return other.kind == "alltoall" && other.ranks != benchmark.ranks;
      };
      if (fits_overhead && std::any_of(collectives.begin(), collectives.end(), differs))
        keys["mpi.overhead"] = &benchmark;
    }
    if (!collectives.empty() && !keys.contains("network.crowding_loss")) {
      result_.notes.emplace_back("No all-to-all spans more than two nodes, so network.crowding_loss is the base's.");
    }
    std::vector<Parameter> parameters;
    for (const auto& entry : keys) parameters.push_back(free_parameter(scenario_, "platform." + entry.first));
    for (const Parameter& parameter :
         fit_parameters(observe(scenario_.document["platform"], collectives), parameters, runner_)) {
      const std::string key = parameter.path.substr(std::string_view("platform.").size());
      set(key, parameter.value_text(4), *keys.at(key));
      if (!parameter.is_determined()) result_.notes.push_back("These files hardly determine " + key + ".");
    }
  }

  void measure_agreement(const Benchmark& benchmark) {
    const Observations observations = observe(result_.platform, {benchmark});
    const Numbers figures = observations.figures_from(observations.simulate({}, runner_));
    Calibration::Agreement agreement{fmt::format("{}: {}, {} ranks on {} node{}", benchmark.origin, benchmark.kind,
                                                 benchmark.ranks, benchmark.nodes, benchmark.nodes > 1 ? "s" : ""),
                                     static_cast<int>(figures.size())};
    for (std::size_t row = 0; row < figures.size(); ++row) {
      const double error = figures[row] / observations.figures[row] - 1;
      agreement.mean_error += std::abs(error) / agreement.rows;
      if (std::abs(error) <= std::abs(agreement.worst_error)) continue;
      agreement.worst_error = error;
      agreement.worst_bytes = benchmark.points[row].bytes;
    }
    result_.agreements.push_back(agreement);
  }

  const std::vector<Benchmark>& benchmarks_;
  const Runner& runner_;
  Scenario scenario_;
  Json sources_ = Json::object();
  Calibration result_;
};

}  // namespace

Calibration calibrate(const std::string& base, const std::vector<Benchmark>& benchmarks, const Runner& runner) {
  return Calibrator(base, benchmarks, runner).run();
}

}  // namespace overlapsim
