#include "machine/job.hpp"

#include <algorithm>

#include "base/limits.hpp"

namespace overlapsim {
namespace {

constexpr int largest_seed = 2'000'000'000;

int read_axis(const Value& value) {
  return value.is_text() ? static_cast<int>(value.position_in({"x", "y", "z"})) : value.count(0, limits::axes - 1);
}

void declare_permutation(Form& form, Permutation& step) {
  form.choice("kind", step.kind, permutation_names, "The operation").required();
  form.custom("axis", {"axis"}, "The coordinate that is shifted",
              [&](const Value& value) { step.axis = read_axis(value); })
      .otherwise("0");
  form.custom("along", {"axis"}, "The coordinate that sets the shift",
              [&](const Value& value) { step.along = read_axis(value); })
      .otherwise("1");
  form.count("slope", step.slope, -limits::nodes, limits::nodes, "Shift per place (tilt), or at the peak (zigzag)");
  form.count("stride", step.stride, 1, limits::nodes, "zigzag: places from trough to peak");
  form.choice("within", step.within, {{"tile", Permutation::Scope::tile}, {"block", Permutation::Scope::block}},
              "Inside each tile, or across the whole block");
}

void read_permutations(const Value& list, Mapping& mapping) {
  for (const Value& item : list.items()) {
    Permutation step;
    Form form;
    declare_permutation(form, step);
    if (item.is_text()) {
      step.kind = item.choice(permutation_names);
    } else {
      form.read(item);
    }
    if (step.axis == step.along) item.fail(R"("axis" and "along" must differ)");
    mapping.permutations.push_back(step);
  }
}

void declare_mapping(Form& form, Mapping& mapping) {
  form.choice("kind", mapping.kind, mapping_names, "How ranks are laid on the job's nodes")
      .otherwise("by the other keys, else the schedule's own");
  form.shape("box", mapping.box, 1, limits::axes, "tile: the box of nodes that is filled first");
  form.text("order", mapping.order,
            "The axes and T, the core. X, Y, Z go from the fastest, as in TXYZ; A, B, C, ... from the slowest, as in "
            "ABCDET")
      .otherwise("the core, then the axes from the first");
  form.text("tile_order", mapping.tile_order, "tile: the order of the boxes in the block")
      .otherwise("the axes from the first");
  form.custom("permute", {"list"}, "tilt, zigzag and zorder steps, applied in turn",
              [&mapping](const Value& value) { read_permutations(value, mapping); });
  form.count("seed", mapping.seed, 0, largest_seed, "random: the seed");
  form.custom("file", FieldType::text("path"), "file: a rank map",
              [&mapping](const Value& value) { mapping.file = value.text(); });
  form.choice("format", mapping.format, map_format_names, "file: its format").otherwise("");
  form.custom("hosts", FieldType::text("path"), "file, slurm: a host file with the job's hosts in the machine's order",
              [&mapping](const Value& value) { mapping.hosts = value.text(); })
      .otherwise("the map's names, sorted");
}

/// A key that the chosen kind would ignore is a mistake, and never passed over in silence.
void check_mapping_keys(const Value& object, const Mapping& mapping) {
  using enum MappingKind;
  const std::vector<std::pair<std::string, std::vector<MappingKind>>> owners{
      {"box", {tile}},    {"tile_order", {tile}}, {"order", {order, tile}}, {"permute", {linear, order, tile}},
      {"seed", {random}}, {"file", {file}},       {"format", {file}},       {"hosts", {file}}};
  for (const auto& [key, kinds] : owners) {
    if (!object.find(key) || std::find(kinds.begin(), kinds.end(), mapping.kind) != kinds.end()) continue;
    object.fail(R"("{}" does not go with the kind "{}": remove it, or use the kind "{}")", key,
                name_of(mapping.kind, mapping_names), name_of(kinds.front(), mapping_names));
  }
}

void check_needed_keys(const Value& object, const Mapping& mapping) {
  if (mapping.kind == MappingKind::tile && mapping.box.empty()) object.fail(R"(add "box", as in [4, 4, 4])");
  if (mapping.kind == MappingKind::order && mapping.order.empty()) object.fail(R"(add "order", as in "XYZT")");
  if (mapping.kind == MappingKind::file && (mapping.file.empty() || !object.is_object() || !object.find("format"))) {
    object.fail(R"(add "file", and its "format": fujitsu, blue-gene, cray, or slurm for any host file)");
  }
}

void read_mapping(const Value& value, Mapping& mapping, Form& form) {
  if (value.is_text()) {
    if (is_axis_order(value.text())) {
      mapping.kind = MappingKind::order;
      mapping.order = value.text();
    } else if (lower_case(value.text()).find_first_not_of("xyz") == std::string::npos) {
      value.fail(R"(an order also places T, the core: write "T{0}" or "{0}T")", printable(value.text()));
    } else {
      mapping.kind = value.choice(mapping_names);
    }
  } else {
    form.read(value);
    const Names<MappingKind> telling_keys{{"box", MappingKind::tile},
                                          {"order", MappingKind::order},
                                          {"file", MappingKind::file},
                                          {"permute", MappingKind::linear}};
    for (const auto& [key, kind] : telling_keys) {
      if (!form.given("kind") && mapping.kind == MappingKind::automatic && form.given(key)) mapping.kind = kind;
    }
    check_mapping_keys(value, mapping);
  }
  check_needed_keys(value, mapping);
}

void declare_holes(Form& form, Holes& holes) {
  form.number("share", holes.share, 0, 0.9, "The share of the block's nodes that others hold, picked at random");
  form.count("seed", holes.seed, 0, largest_seed, "The seed for that");
  form.custom("at", {"list of nodes"}, "Missing nodes, by their coordinates in the block", [&holes](const Value& list) {
    for (const Value& node : list.items()) {
      Shape& coordinates = holes.at.emplace_back();
      for (const Value& item : node.items()) coordinates.push_back(item.count(0, limits::nodes));
    }
  });
}

void declare_noise(Form& form, Noise& noise) {
  form.number("jitter", noise.jitter, 0, 100, "Each compute task costs up to this share more, drawn anew each time");
  form.number("node_spread", noise.node_spread, 0, 100, "Each node is up to this share slower, drawn once");
  Form& detours = form.section("detours", "The operating system's interruptions");
  detours.rate("every", noise.detour_every, Dimension::time, "Mean time between them on one running thread").required();
  detours.quantity("length", noise.detour_length, Dimension::time, "How long one holds up its task").required();
  form.count("seed", noise.seed, 0, largest_seed, "The same seed gives the same noise");
}

}  // namespace

const Names<MappingKind> mapping_names{{"auto", MappingKind::automatic}, {"linear", MappingKind::linear},
                                       {"tile", MappingKind::tile},      {"order", MappingKind::order},
                                       {"random", MappingKind::random},  {"file", MappingKind::file}};

const Names<MapFormat> map_format_names{{"fujitsu", MapFormat::fujitsu},
                                        {"blue-gene", MapFormat::blue_gene},
                                        {"slurm", MapFormat::slurm},
                                        {"cray", MapFormat::cray},
                                        {"hostfile", MapFormat::slurm}};

const Names<Permutation::Kind> permutation_names{
    {"tilt", Permutation::Kind::tilt}, {"zigzag", Permutation::Kind::zigzag}, {"zorder", Permutation::Kind::zorder}};

bool is_axis_order(const std::string& text) {
  const std::string letters = lower_case(text);
  return letters.find('t') != letters.npos && letters.find_first_not_of("txyzabcdefgh") == letters.npos;
}

void declare_job(Form& form, Job& job) {
  form.count("nodes", job.nodes, 1, limits::nodes, "With it, a schedule's split may be left out")
      .otherwise("as many as the ranks need");
  form.count("ranks_per_node", job.ranks_per_node, 1, limits::cores, "MPI ranks on one node");
  form.count("threads", job.threads, 1, limits::cores, "Per rank").otherwise("cores / ranks_per_node");
  form.shape("shape", job.shape, 1, limits::axes,
             "Torus only: the job's block of nodes. On Tofu it has one, two or three axes")
      .otherwise("matches the split, or nearest a cube");
  Form& mapping = form.section("mapping", "Where each rank runs: an object, or just a kind or an order");
  declare_mapping(mapping, job.mapping);
  form.field("mapping").store = [&job, &mapping](const Value& value) { read_mapping(value, job.mapping, mapping); };
  declare_holes(form.section("holes", "An irregular allocation"), job.holes);
  form.custom("allocation_seed", FieldType::whole_number(0, largest_seed),
              "On a shared machine: draws which nodes the job gets, and the other jobs' load on each link",
              [&job](const Value& value) { job.allocation_seed = value.count(0, largest_seed); })
      .otherwise("both are spread evenly");
  declare_noise(form.section("noise", "Variation in compute time"), job.noise);
  form.choice("collectives", job.collectives,
              {{"auto", CollectiveModel::automatic},
               {"in-step", CollectiveModel::in_step},
               {"one-action", CollectiveModel::in_step},
               {"messages", CollectiveModel::messages}},
              "Whether a group takes a collective's rounds in step, which is fast, or message by message. auto takes "
              "them in step where that is as good");
}

}  // namespace overlapsim
