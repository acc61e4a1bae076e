#include "machine/platform.hpp"

#include <algorithm>
#include <cmath>

#include "base/limits.hpp"
#include "machine/platform_form.hpp"
#include "machine/simgrid_xml.hpp"

namespace overlapsim {
namespace {

TopologyKind topology_by_size(const Value& network) {
  for (const auto& [name, topology] : topology_names) {
    if (network.find(topology_keys(topology).front())) return topology;
  }
  network.fail(R"(add "topology" and its size, as in "topology": "torus", "shape": [8, 8, 8])");
}

void check_topology_keys(const Value& network, TopologyKind chosen) {
  for (const auto& [name, topology] : topology_names) {
    for (const std::string& key : topology_keys(topology)) {
      if (const auto value = network.find(key); value && topology != chosen) {
        value->fail("only a {} has this key, and the topology is {}: remove it, or change the topology", name,
                    name_of(chosen, topology_names));
      }
    }
  }
  const std::string size_key = topology_keys(chosen).front();
  if (!network.find(size_key))
    network.fail(R"(add "{}", the size of the {})", size_key, name_of(chosen, topology_names));
}

void complete_torus(NetworkSpec& network, const Value& object) {
  const std::size_t axes = network.shape.size();
  const auto one_an_axis = [&](const char* key, auto& list, auto fallback) {
    if (list.empty()) list.assign(axes, fallback);
    if (list.size() != axes) object.find(key)->fail("give one value for each of the {} axes of the shape", axes);
  };
  if (object.find("nics"))
    network.injection_bandwidth = std::min(network.injection_bandwidth, network.nics * network.link_bandwidth);
  one_an_axis("wrap", network.wrap, true);
  one_an_axis("router", network.router, 1);
  one_an_axis("axis_bandwidth", network.axis_bandwidth, network.link_bandwidth);
  one_an_axis("axis_links", network.axis_links, 1);
  for (std::size_t axis = 0; axis < axes; ++axis) {
    network.axis_bandwidth[axis] *= network.axis_links[axis];
    if (network.shape[axis] % network.router[axis] == 0) continue;
    object.fail("the router's box {} must divide the shape {}", shape_text(network.router), shape_text(network.shape));
  }
}

void complete_fat_tree(NetworkSpec& network, const Value& object) {
  if (network.up.size() + 1 != network.down.size()) {
    object.fail(R"("down" has {} levels, so "up" needs {} numbers: one for each level below the top)",
                network.down.size(), network.down.size() - 1);
  }
  if (network.taper > 0) {
    if (network.up.empty()) object.fail(R"(a tree of one switch has no uplinks: leave "taper" out)");
    network.up.front() = static_cast<int>(std::max(1L, std::lround(network.down.front() / network.taper)));
  }
  double links = volume(network.down);
  for (std::size_t level = 0; level < network.up.size(); ++level) {
    links *= static_cast<double>(network.up[level]) / network.down[level];
    if (links > limits::nodes) object.fail(R"("up" makes more links on a level than the limit of {})", limits::nodes);
  }
}

void complete_dragonfly(NetworkSpec& network, const Value& object) {
  if (network.routers.empty()) object.fail(R"(add "routers", the routers of one group, as in [6, 16])");
  const double routers = network.groups * volume(network.routers);
  if (routers * (network.routers.front() + network.routers.back()) > 16.0 * limits::nodes ||
      1.0 * network.groups * network.groups * network.global_links > 16.0 * limits::nodes) {
    object.fail("the dragonfly has more links than the limit of {}", 16 * limits::nodes);
  }
  if (network.local_bandwidth.size() > network.routers.size())
    object.fail(R"("local_bandwidth" has more values than "routers")");
  if (network.local_bandwidth.empty()) network.local_bandwidth = {network.link_bandwidth};
  network.local_bandwidth.resize(network.routers.size(), double{network.local_bandwidth.front()});
  if (network.global_bandwidth == 0) network.global_bandwidth = network.link_bandwidth;
}

double torus_bisection(const NetworkSpec& network) {
  const double routers = volume(network.shape) / volume(network.router);
  double narrowest = routers > 1 ? unlimited : 0;
  for (std::size_t axis = 0; axis < network.shape.size(); ++axis) {
    const int extent = network.shape[axis] / network.router[axis];
    const int cuts = network.wrap[axis] && extent > 2 ? 2 : 1;
    if (extent > 1) narrowest = std::min(narrowest, cuts * routers / extent * network.axis_bandwidth[axis]);
  }
  return narrowest;
}

}  // namespace

std::vector<std::string> topology_keys(TopologyKind topology) {
  switch (topology) {
    case TopologyKind::torus:
      return {"shape",          "wrap",       "job_wraps", "job_wraps_from", "router",
              "axis_bandwidth", "axis_links", "unit",      "rings_from"};
    case TopologyKind::fat_tree:
      return {"down", "up", "taper"};
    case TopologyKind::dragonfly:
      return {"groups",          "routers",          "nodes_per_router", "global_links",
              "local_bandwidth", "global_bandwidth", "detour_share",     "gateways_by_group"};
    case TopologyKind::simgrid:
      return {"xml"};
    default:
      return {"nodes"};
  }
}

Platform read_platform(const Value& object) {
  Platform platform;
  Form form;
  declare_platform(form, platform);
  form.read(object);

  platform.mpi.switch_points.write_into(platform.mpi.algorithms);
  // A platform that extends another may have fewer cores.
  NodeSpec& node = platform.node;
  node.domains = std::min(node.domains, node.cores);
  for (CacheSpec& cache : node.caches) cache.cores = std::min(cache.cores, node.cores);
  NetworkSpec& network = platform.network;
  const Value given = *object.find("network");
  if (!given.find("topology")) network.topology = topology_by_size(given);
  check_topology_keys(given, network.topology);
  if (network.topology == TopologyKind::torus) complete_torus(network, given);
  if (network.topology == TopologyKind::fat_tree) complete_fat_tree(network, given);
  if (network.topology == TopologyKind::dragonfly) complete_dragonfly(network, given);
  if (network.topology == TopologyKind::simgrid) network.zones = read_zones(std::exchange(network.xml, {}));
  if (node_count(network) > limits::nodes) {
    given.fail("{:.4g} nodes are past the limit of {}", node_count(network), limits::nodes);
  }
  return platform;
}

void check_platform_layer(const Value& object) {
  Platform scratch;
  Form form;
  declare_platform(form, scratch);
  form.read(object, Form::Missing::allow);
}

std::vector<FieldHelp> platform_help() {
  Platform defaults;
  Form form;
  declare_platform(form, defaults);
  return form.help();
}

double node_count(const NetworkSpec& network) {
  switch (network.topology) {
    case TopologyKind::torus:
      return volume(network.shape);
    case TopologyKind::fat_tree:
      return volume(network.down);
    case TopologyKind::dragonfly:
      return network.groups * volume(network.routers) * network.nodes_per_router;
    case TopologyKind::simgrid:
      return static_cast<double>(network.zones->hosts().size());
    default:
      return network.nodes;
  }
}

double bisection_bandwidth(const NetworkSpec& network) {
  if (network.topology == TopologyKind::torus) return torus_bisection(network);
  const double ports = std::floor(node_count(network) / 2) * network.nics * network.link_bandwidth;
  if (network.topology == TopologyKind::dragonfly && network.groups > 1) {
    const int half = network.groups / 2;
    return std::min(ports, 1.0 * half * (network.groups - half) * network.global_links * network.global_bandwidth);
  }
  double narrowest = ports;
  double taper = 1;
  for (std::size_t level = 0; level < network.up.size(); ++level) {
    taper *= static_cast<double>(network.up[level]) / network.down[level];
    narrowest = std::min(narrowest, ports * taper);
  }
  return narrowest;
}

}  // namespace overlapsim
