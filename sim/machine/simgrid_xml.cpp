#include "machine/simgrid_xml.hpp"

#include <algorithm>
#include <charconv>
#include <pugixml.hpp>
#include <set>

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/grid.hpp"
#include "base/limits.hpp"
#include "base/names.hpp"
#include "input/text_file.hpp"
#include "input/units.hpp"

namespace overlapsim {
namespace {

class ClusterReader {
 public:
  explicit ClusterReader(pugi::xml_node cluster) : cluster_(cluster) {}

  Json read() const {
    check_attributes();
    if (text("speed").find(',') != std::string::npos) refuse("speed lists several power states: keep one");
    const double nodes = count_hosts();
    Json platform{{"name", text("id")},
                  {"node",
                   {{"cores", text("core").empty() ? 1 : numbers("core", text("core")).at(0)},
                    {"core_speed", fmt::format("{} flop/s", quantity("speed", Dimension::flops))}}},
                  {"network", topology(nodes)},
                  {"mpi", Json::object()}};
    platform["network"]["link_bandwidth"] = bandwidth(1);
    platform["network"]["hop_latency"] = fmt::format("{} s", quantity("lat", Dimension::time));
    if (!text("loopback_bw").empty())
      platform["mpi"]["node_bandwidth"] = fmt::format("{} B/s", quantity("loopback_bw", Dimension::bandwidth));
    if (!text("loopback_lat").empty())
      platform["mpi"]["node_latency"] = fmt::format("{} s", quantity("loopback_lat", Dimension::time));
    if (is_flat()) add_backbone(platform, nodes);
    return platform;
  }

 private:
  std::string text(const char* name) const { return std::string(trimmed(cluster_.attribute(name).value())); }
  bool is_flat() const { return text("topology").empty() || same_name(text("topology"), "flat"); }
  std::string bandwidth(int links) const { return fmt::format("{} B/s", links * quantity("bw", Dimension::bandwidth)); }

  /// SimGrid takes a bare number in the base unit, and "bps" always for bits.
  double quantity(const char* name, Dimension dimension) const {
    std::string value = text(name);
    if (value.empty()) refuse("the attribute {} is missing", name);
    if (value.back() >= '0' && value.back() <= '9')
      value += dimension == Dimension::time ? "s" : (dimension == Dimension::flops ? "f" : "Bps");
    if (value.ends_with("bps")) value.replace(value.size() - 3, 3, "bit/s");
    try {
      return parse_quantity(value, dimension);
    } catch (const InputError& error) {
      refuse("{}: {}", name, error.what());
    }
  }

  static Shape numbers(const char* name, std::string_view list, std::string_view separators = ", ", int least = 1) {
    Shape found;
    for (const std::string_view word : split_words(list, separators)) {
      const auto [end, fault] = std::from_chars(word.data(), word.data() + word.size(), found.emplace_back());
      if (fault != std::errc() || end != word.data() + word.size() || found.back() < least) {
        refuse(R"({}: "{}" is not a whole number from {} up)", name, printable(word), least);
      }
    }
    if (found.empty()) refuse("{}: a number is missing", name);
    return found;
  }

  void check_attributes() const {
    static const std::vector<std::string> known{
        "id",        "prefix",         "suffix",       "radical",         "speed", "core",   "bw",
        "lat",       "sharing_policy", "topology",     "topo_parameters", "bb_bw", "bb_lat", "bb_sharing_policy",
        "router_id", "loopback_bw",    "loopback_lat", "limiter_link"};
    std::set<std::string> seen;
    for (const pugi::xml_attribute attribute : cluster_.attributes()) {
      if (!seen.insert(attribute.name()).second) refuse("the attribute {} is given twice", printable(attribute.name()));
      if (std::find(known.begin(), known.end(), attribute.name()) != known.end()) continue;
      refuse("unknown attribute {}. {}", printable(attribute.name()), suggestion(attribute.name(), known));
    }
    if (!text("limiter_link").empty()) {
      refuse(
          "limiter_link, one limit on both directions, is not modelled: remove it, and set "
          "network.injection_bandwidth");
    }
    const std::string policy = text("sharing_policy");
    if (!policy.empty() && !same_name(policy, "splitduplex") && !same_name(policy, "fullduplex")) {
      refuse("sharing_policy {} is not modelled: each direction of a link has its own bandwidth, as with SPLITDUPLEX",
             printable(policy));
    }
  }

  double count_hosts() const {
    const std::string radical = text("radical");
    double hosts = 0;
    for (const std::string_view range : split_words(radical, ",")) {
      const Shape ends = numbers("radical", range, "- ", 0);
      if (ends.size() > 2 || ends.back() < ends.front()) refuse(R"(radical: write ranges such as "0-63,70")");
      hosts += 1.0 + ends.back() - ends.front();
    }
    if (hosts == 0 || hosts > limits::nodes) refuse("radical: name from 1 host up to the limit of {}", limits::nodes);
    return hosts;
  }

  Json topology(double nodes) const {
    if (is_flat()) return {{"topology", "crossbar"}, {"nodes", static_cast<int>(nodes)}};
    const std::string parameters = text("topo_parameters");
    std::vector<Shape> parts;
    for (const std::string_view part : split_words(parameters, ";")) parts.push_back(numbers("topo_parameters", part));
    const auto check_hosts = [&](double made) {
      if (made != nodes) refuse("topo_parameters makes {:.0f} hosts, but radical names {:.0f}", made, nodes);
    };
    if (same_name(text("topology"), "torus") && parts.size() == 1) {
      check_hosts(volume(parts[0]));
      return {{"topology", "torus"}, {"shape", parts[0]}};
    }
    const auto has_sizes = [&](std::size_t first, std::size_t last, std::size_t size) {
      return parts.size() == 4 && std::all_of(parts.begin() + first, parts.begin() + last,
                                              [&](const Shape& part) { return part.size() == size; });
    };
    if (same_name(text("topology"), "fat_tree") && has_sizes(0, 1, 1) && has_sizes(1, 4, parts[0][0])) {
      check_hosts(volume(parts[1]));
      return fat_tree(parts[1], parts[2], parts[3]);
    }
    if (same_name(text("topology"), "dragonfly") && has_sizes(0, 3, 2) && has_sizes(3, 4, 1)) {
      check_hosts(volume({parts[0][0], parts[1][0], parts[2][0], parts[3][0]}));
      return {{"topology", "dragonfly"},
              {"groups", parts[0][0]},
              {"routers", {parts[2][0], parts[1][0]}},
              {"nodes_per_router", parts[3][0]},
              {"gateways_by_group", true},
              {"local_bandwidth", Json::array({bandwidth(parts[2][1]), bandwidth(parts[1][1])})},
              {"global_bandwidth", bandwidth(parts[0][1])}};
    }
    refuse(R"(topology "{}" with topo_parameters "{}" is none of FLAT, TORUS "4,4,2", FAT_TREE "2;4,4;1,2;1,2" and )"
           R"(DRAGONFLY "3,4;4,3;5,1;2")",
           printable(text("topology")), printable(parameters));
  }

  static Json fat_tree(const Shape& down, Shape up, const Shape& parallel) {
    if (up.front() != 1 || parallel.front() != 1)
      refuse("topo_parameters: a host with several uplinks is not modelled");
    if (std::any_of(parallel.begin(), parallel.end() - 1, [](int links) { return links > 1; })) {
      refuse("topo_parameters: parallel links are modelled on the top level only");
    }
    if (1.0 * up.back() * parallel.back() > limits::nodes) refuse("topo_parameters: the links are past the limit");
    up.back() *= parallel.back();
    return {{"topology", "fat-tree"}, {"down", down}, {"up", Shape(up.begin() + 1, up.end())}};
  }

  void add_backbone(Json& platform, double nodes) const {
    if (!text("bb_lat").empty()) platform["mpi"]["latency"] = fmt::format("{} s", quantity("bb_lat", Dimension::time));
    if (text("bb_bw").empty()) return;
    const double flows = same_name(text("bb_sharing_policy"), "fatpipe") ? 1 : nodes;
    if (quantity("bb_bw", Dimension::bandwidth) >= flows * quantity("bw", Dimension::bandwidth)) return;
    refuse(
        "bb_bw: a backbone that can be the bottleneck is not modelled: remove it, or describe the cluster as a fat "
        "tree");
  }

  pugi::xml_node cluster_;
};

/// Zones may only wrap the cluster.
pugi::xml_node find_cluster(const pugi::xml_document& document) {
  pugi::xml_node cluster;
  for (const pugi::xpath_node found : document.select_nodes("//*")) {
    const std::string name = found.node().name();
    if (name == "cluster" && cluster) refuse("several <cluster> elements are not modelled: keep one");
    if (name == "cluster") cluster = found.node();
    const bool is_harmless = name == "platform" || name == "zone" || name == "AS" || name == "cluster" ||
                             (name == "prop" && std::string(found.node().parent().name()) != "config");
    if (!is_harmless) refuse("<{}> is not modelled: only one <cluster> can be read, so remove it", printable(name));
  }
  if (!cluster) refuse("there is no <cluster>");
  return cluster;
}

}  // namespace

Json platform_from_simgrid_xml(std::string_view xml, const std::string& origin) {
  pugi::xml_document document;
  const pugi::xml_parse_result parsed = document.load_buffer(xml.data(), xml.size());
  if (!parsed) refuse("{}: not valid XML at byte {}: {}", origin, parsed.offset, parsed.description());
  try {
    return ClusterReader(find_cluster(document)).read();
  } catch (const InputError& error) {
    refuse("{}: {}", origin, error.what());
  }
}

}  // namespace overlapsim
