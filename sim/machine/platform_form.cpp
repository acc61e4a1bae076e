#include "machine/platform_form.hpp"

#include <algorithm>

#include "base/limits.hpp"

namespace overlapsim {
namespace {

using enum Dimension;

void read_caches(const Value& list, NodeSpec& node) {
  for (const Value& item : list.items()) {
    CacheSpec& cache = node.caches.emplace_back();
    Form form;
    form.rate("size", cache.size, size, "Of one cache").required();
    form.rate("bandwidth", cache.bandwidth, bandwidth, "Shared by its cores").required();
    form.count("cores", cache.cores, 1, limits::cores, "That share one").required();
    form.rate("core_bandwidth", cache.core_bandwidth, bandwidth, "");
    form.flag("fills_first", cache.fills_first, "");
    form.read(item);
    if (node.caches.size() > limits::caches) list.fail("a node has at most {} levels of cache", limits::caches);
  }
  std::stable_sort(node.caches.begin(), node.caches.end(), [](const CacheSpec& one, const CacheSpec& other) {
    return one.size / one.cores < other.size / other.cores;
  });
}

void declare_gpus(Form& form, GpuSpec& gpus) {
  form.count("count", gpus.count, 1, limits::gpus, "GPUs of one node").required();
  form.rate("speed", gpus.speed, speed, "Peak speed of one").required();
  form.rate("memory", gpus.memory, size, "Memory of one");
  form.rate("memory_bandwidth", gpus.memory_bandwidth, bandwidth, "What its kernels get").in_doubt(1.3);
  form.quantity("launch", gpus.launch, time, "The master's time for each kernel or copy").in_doubt(2);
  form.quantity("start_latency", gpus.start_latency, time, "From its turn in its stream until a kernel is under way")
      .in_doubt(2);
  form.quantity("copy_latency", gpus.copy_latency, time, "The same for a copy").in_doubt(2);
  form.quantity("sync_latency", gpus.sync_latency, time, "From an empty stream until the master knows it").in_doubt(2);
  form.count("queue", gpus.queue, 1, 1'000'000,
             "A rank's launches that can be pending; a further one holds the master");
  form.rate("host_bandwidth", gpus.host_bandwidth, bandwidth, "One GPU to the host, each way").in_doubt(1.5);
  form.rate("link_bandwidth", gpus.link_bandwidth, bandwidth, "One GPU to the node's others, each way").in_doubt(1.5);
}

void declare_node(Form& form, NodeSpec& node) {
  form.count("cores", node.cores, 1, limits::cores, "Cores of one node").required();
  form.rate("core_speed", node.core_speed, speed, "Peak speed of one core").required();
  form.rate("memory", node.memory, size, "Memory of one node");
  form.rate("memory_bandwidth", node.memory_bandwidth, bandwidth, "Shared by all threads and ranks of a node")
      .in_doubt(1.3);
  form.rate("core_bandwidth", node.core_bandwidth, bandwidth, "The memory traffic that one thread can draw");
  form.count("domains", node.domains, 1, limits::cores,
             "NUMA domains, each with its share of the cores and of memory_bandwidth");
  form.custom(
      "caches", {"list of {size, bandwidth, cores, core_bandwidth, fills_first}"},
      "One such cache for every so many cores. It serves the traffic of working sets that fit, and one thread "
      "draws at most core_bandwidth from it, if that is given. With fills_first it is a fast memory, such as MCDRAM",
      [&node](const Value& list) { read_caches(list, node); });
  form.quantity("fork_join", node.fork_join, time, "Time to fork and join the threads of one parallel region");
  form.quantity("fork_join_per_doubling", node.fork_join_per_doubling, time,
                "And more, for each doubling of the threads");
  form.number("span_penalty", node.span_penalty, 0, 10,
              "The loops of a rank whose threads span k domains take this share, times 1 - 1/k, longer");
}

void declare_bandwidths(Form& form, const char* key, std::vector<double>& bandwidths, const char* help) {
  const auto store = [&bandwidths](const Value& value) {
    for (const Value& item : value.items()) {
      bandwidths.push_back(item.quantity(bandwidth));
      if (bandwidths.back() == 0) item.fail("write a value above zero");
    }
  };
  form.custom(key, FieldType::quantity(bandwidth).several("one an axis"), help, store).otherwise("link_bandwidth");
}

void declare_torus(Form& form, NetworkSpec& network) {
  form.shape("shape", network.shape, 1, limits::axes, "Torus: nodes along each axis");
  form.custom("wrap", FieldType::flag().several("or one an axis"), "Torus: false makes an axis a mesh",
              [&network](const Value& value) {
                for (const Value& item : value.items()) network.wrap.push_back(item.flag());
                if (!value.is_list()) network.wrap.assign(network.shape.size(), value.flag());
              })
      .otherwise("true");
  form.flag("job_wraps", network.job_wraps, "Torus: a job's block is a torus of its own");
  form.count("job_wraps_from", network.job_wraps_from, 1, limits::nodes, "Torus: the smallest block that wraps so");
  form.shape("router", network.router, 1, limits::axes, "Torus: the box of nodes on one router").otherwise("one node");
  declare_bandwidths(form, "axis_bandwidth", network.axis_bandwidth, "Torus: a link along each axis");
  form.shape("axis_links", network.axis_links, 1, limits::axes, "Torus: links side by side along each axis")
      .otherwise("1");
  form.shape("unit", network.unit, 3, 3,
             "Tofu, a torus of three axes whose jobs wrap: the nodes of a unit along its axes a, b and c");
  form.count("rings_from", network.rings_from, 1, limits::nodes,
             "Tofu: from this size on, a job of three axes is routed along its rings, which is faster to simulate")
      .otherwise("none is");
}

void declare_dragonfly(Form& form, NetworkSpec& network) {
  form.count("groups", network.groups, 1, 4096, "Dragonfly: groups of routers");
  form.shape("routers", network.routers, 1, 2, "Dragonfly: routers of a group, all joined along each axis");
  form.count("nodes_per_router", network.nodes_per_router, 1, 4096, "Dragonfly: nodes on one router");
  form.count("global_links", network.global_links, 1, 4096, "Dragonfly: links between each two groups");
  form.flag("gateways_by_group", network.gateways_by_group,
            "Dragonfly: router j of each group holds the link to group j, as in SimGrid; else they are dealt in turn");
  declare_bandwidths(form, "local_bandwidth", network.local_bandwidth, "Dragonfly: a link within a group");
  form.rate("global_bandwidth", network.global_bandwidth, bandwidth, "Dragonfly: a link between groups")
      .otherwise("link_bandwidth");
  form.custom("detour_share", FieldType::number(0, 1),
              "Dragonfly, adaptive: the share of bytes that go by way of a third group",
              [&network](const Value& value) { network.detour_share = value.number(0, 1); })
      .otherwise("as much detour as helps, within a group too");
}

void declare_network(Form& form, NetworkSpec& network) {
  form.choice("topology", network.topology, topology_names, "How the nodes are joined")
      .otherwise("the one whose size is given");
  form.rate("link_bandwidth", network.link_bandwidth, bandwidth, "Of one link, each direction by itself")
      .required()
      .in_doubt(1.5);
  form.count("nics", network.nics, 1, 64, "Ports of a node, each of link_bandwidth. One message gets no more than one")
      .otherwise("1; on a torus, no limit");
  form.quantity("hop_latency", network.hop_latency, time, "Per link crossed");
  form.rate("injection_bandwidth", network.injection_bandwidth, bandwidth, "Per node, sending and receiving each");
  form.quantity("message_gap", network.message_gap, time,
                "One over a node's message rate: the least time between two that it sends, or two that it receives");
  form.count("cached_connections", network.cached_connections, 1, 1'000'000'000,
             "Pairs of ranks whose state a node's ports keep at hand");
  form.quantity("connection_miss", network.connection_miss, time,
                "What a message of an all-to-all adds to message_gap where its pair is not among those");
  form.number("crowding_loss", network.crowding_loss, 0, 0.95,
              "A link that n pairs of nodes use at once loses this share, times 1 - 1/n, of its bandwidth")
      .in_doubt(2);
  form.choice("routing", network.routing,
              {{"static", Routing::fixed}, {"minimal", Routing::fixed}, {"adaptive", Routing::adaptive}},
              "One shortest route a pair, or the bytes spread evenly over many");
  form.number("scatter", network.scatter, 0, 0.9,
              "Fat tree, dragonfly: the share of the nodes on a job's switches that other jobs hold");
  form.number("background_load", network.background_load, 0, 0.9,
              "Fat tree, dragonfly: the share of each link between switches that other jobs take from a small job")
      .in_doubt(2);
  form.quantity("queue_latency", network.queue_latency, time,
                "Fat tree, dragonfly: a message's wait at each link between switches, if other jobs take half of it");
  form.count("nodes", network.nodes, 1, limits::nodes, "Crossbar: its nodes");
  declare_torus(form, network);
  form.shape("down", network.down, 1, limits::axes, "Fat tree: children per switch, from the leaves up");
  form.shape("up", network.up, 0, limits::axes, "Fat tree: uplinks per switch below the top");
  form.number("taper", network.taper, 0.01, 1000,
              "Fat tree: a leaf switch's nodes for each of its uplinks, as 2 for 2:1. It replaces the first of up")
      .otherwise("as up says");
  declare_dragonfly(form, network);
  form.text("xml", network.xml, "SimGrid: the text of a platform file. Extending an .xml file fills it in");
}

void read_collective_latency(const Value& value, MpiSpec& mpi) {
  Form by_name;
  for (const auto& [name, op] : collective_op_names) {
    by_name.quantity(name, mpi.collective_latency[op] = value.is_object() ? 0 : value.quantity(time), time, "");
  }
  if (value.is_object()) by_name.read(value);
}

void read_size_ranges(const Value& list, MpiSpec& mpi) {
  for (const Value& item : list.items()) {
    SizeRange range;
    Form form;
    form.quantity("from", range.from, size, "The smallest message of the range").required();
    form.quantity("extra_latency", range.extra_latency, time, "");
    form.number("link_share", range.link_share, 1e-9, 1, "");
    form.read(item);
    if (!mpi.by_size.empty() && range.from <= mpi.by_size.back().from)
      item.fail("list the ranges in rising order of size");
    mpi.by_size.push_back(range);
  }
}

void declare_mpi(Form& form, MpiSpec& mpi) {
  form.quantity("latency", mpi.latency, time, "Of a message between nodes, before any hop");
  form.custom("by_size", {"list of {from, extra_latency, link_share}"},
              "From each size up: what a message adds to the latency, and the share of a link that it reaches",
              [&mpi](const Value& list) { read_size_ranges(list, mpi); });
  form.quantity("overhead", mpi.overhead, time,
                "The master's time to send one message, before it can leave, and the least between two of its receives")
      .in_doubt(2);
  form.custom("collective_latency", FieldType::quantity(time).several("or one by collective"), "Once per collective",
              [&mpi](const Value& value) { read_collective_latency(value, mpi); });
  form.quantity("eager_limit", mpi.eager_limit, size, "The largest eager message").otherwise("none is eager");
  const Names<ProgressMode> modes(progress_names.begin(), progress_names.end() - 1);
  form.choice("progress", mpi.progress, progress_names,
              "What moves a non-eager message: MPI calls from both sides or from the receiver, the hardware, or a "
              "thread given up for it");
  form.rate("rank_bandwidth", mpi.rank_bandwidth, bandwidth,
            "Shared by one rank's messages to other nodes, sending and receiving each");
  form.rate("alltoall_bandwidth", mpi.alltoall_bandwidth, bandwidth,
            "The most that one rank sends to other nodes in all-to-alls")
      .in_doubt(2);
  form.quantity("node_eager_limit", mpi.node_eager_limit, size, "The largest eager message within a node")
      .otherwise("eager_limit");
  form.custom("node_progress", FieldType::choice({"on-call", "receiver", "async"}),
              "What moves a non-eager message within a node, unless there is a progress thread",
              [&mpi, modes](const Value& value) { mpi.node_progress = value.choice(modes); })
      .otherwise("progress");
  form.quantity("node_latency", mpi.node_latency, time, "Of a message between ranks of one node");
  form.rate("node_bandwidth", mpi.node_bandwidth, bandwidth, "Shared by the messages within one node").in_doubt(2);
  form.number("memory_traffic", mpi.memory_traffic, 0, 100,
              "Bytes drawn from node.memory_bandwidth at each end, per byte of message, for packing and copies");
  form.rate(
      "copy_bandwidth", mpi.copy_bandwidth, bandwidth,
      "What one core copies: the most for one message within a node, and the pace of an algorithm's own shuffling");
  form.quantity("copy_startup", mpi.copy_startup, time,
                "What the copy of a non-eager message within a node takes before its first byte");
  form.flag(
      "receiver_copies", mpi.receiver_copies,
      "A point-to-point message within a node is copied by its receiver's master, which does not compute meanwhile");
  form.quantity("copy_overhead", mpi.copy_overhead, time, "Per block that an algorithm copies into its place");
  form.quantity("pack_latency", mpi.pack_latency, time, "Per round in which an algorithm packs scattered blocks");
  form.rate("reduce_bandwidth", mpi.reduce_bandwidth, bandwidth, "What one core combines in a reduction");
  form.quantity("offload_up_to", mpi.offload_up_to, size,
                "The network itself runs a blocking barrier, and a blocking allreduce up to this size")
      .otherwise("it runs neither");
  form.quantity("offload_latency", mpi.offload_latency, time, "Per round of those, beside the hops");
  form.flag("gpu_aware", mpi.gpu_aware, "false passes a message from a GPU's buffer through the host at both ends");
  form.quantity("gpu_latency", mpi.gpu_latency, time, "What a GPU's buffer adds to a message's latency").in_doubt(2);
  form.quantity("gpu_overhead", mpi.gpu_overhead, time,
                "What a GPU's buffer adds to the overhead of a message past the eager limit")
      .in_doubt(2);
  form.choice("library", mpi.library,
              Names<std::string>{{"mpich", "mpich"}, {"open-mpi", "open-mpi"}, {"openmpi", "open-mpi"}},
              "It chooses a collective's algorithm wherever none is named. `describe mpich` shows how");
  declare_algorithms(form.section("algorithms", "Rules that go before the library's"), mpi.algorithms);
  SwitchPoints& points = mpi.switch_points;
  form.quantity("bruck_up_to", points.bruck_up_to, size,
                "In place of the library's choice, an all-to-all is bruck up to this size a pair")
      .otherwise("256 B, if direct_up_to is given");
  form.quantity("direct_up_to", points.direct_up_to, size, "Then direct up to this size, and pairwise above")
      .otherwise("32 KiB, if bruck_up_to is given");
  form.quantity("ring_from", points.ring_from, size,
                "In place of the library's choice, an allreduce doubles, and is a ring once each piece is this large");
}

void declare_storage(Form& form, StorageSpec& storage) {
  form.rate("bandwidth", storage.bandwidth, bandwidth, "Shared by all nodes");
  form.rate("node_bandwidth", storage.node_bandwidth, bandwidth, "The most that one node can write");
  form.quantity("latency", storage.latency, time, "Once per write");
}

}  // namespace

const Names<ProgressMode> progress_names{{"on-call", ProgressMode::on_call},
                                         {"receiver", ProgressMode::receiver},
                                         {"async", ProgressMode::async},
                                         {"thread", ProgressMode::thread}};

const Names<TopologyKind> topology_names{{"crossbar", TopologyKind::crossbar},
                                         {"torus", TopologyKind::torus},
                                         {"fat-tree", TopologyKind::fat_tree},
                                         {"dragonfly", TopologyKind::dragonfly},
                                         {"simgrid", TopologyKind::simgrid}};

void declare_platform(Form& form, Platform& platform) {
  form.custom("$schema", FieldType::text(), "For editors: where the schema is",
              [](const Value& value) { value.text(); });
  form.custom("extends", {"name or path"}, "A platform to start from: only the keys given here change",
              [](const Value& value) { value.text(); });
  form.text("name", platform.name, "Shown in reports");
  form.text("description", platform.description, "One line about the machine");
  Form& node = form.section("node", "One node", Form::Need::required);
  declare_node(node, platform.node);
  declare_gpus(node.section("gpus", "Its GPUs, which its ranks take in turn"), platform.node.gpus);
  Form& network = form.section("network", "The interconnect", Form::Need::required);
  declare_network(network, platform.network);
  declare_mpi(form.section("mpi", "The MPI library"), platform.mpi);
  declare_storage(form.section("storage", "The shared file system"), platform.storage);
  declare_measured(form.section("measured", "Benchmarks' tables, written by `calibrate`"), platform.measured);
  form.custom("sources", {"object"}, "For each key's path, where its figure comes from", [](const Value& value) {
    for (const std::string& key : value.keys()) {
      if (const auto source = value.find(key)) source->text();
    }
  });
}

}  // namespace overlapsim
