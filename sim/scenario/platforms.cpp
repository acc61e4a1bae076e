#include "scenario/platforms.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "base/limits.hpp"
#include "bundle/bundle.hpp"
#include "input/text_file.hpp"
#include "machine/platform.hpp"
#include "machine/simgrid_xml.hpp"

namespace overlapsim {
namespace {

namespace fs = std::filesystem;

/// The keys of the base's topology mean nothing in another, nor do its links by axis on other axes.
void drop_old_topology(Json& base, const Json& layer) {
  if (!layer.contains("network") || !layer["network"].is_object() || !base.contains("network")) return;
  const Value network(layer["network"]);
  if (const auto shape = network.find("shape");
      shape && shape->json().size() != base["network"].value("shape", Json()).size())
    base["network"].erase("axis_links");
  const auto asked = network.find("topology");
  if (!asked) return;
  for (const auto& named : topology_names) {
    if (named.second == asked->choice(topology_names)) continue;
    for (const std::string& key : topology_keys(named.second)) base["network"].erase(key);
  }
  if (has_switches(asked->choice(topology_names))) return;
  for (const char* key : {"scatter", "background_load", "queue_latency"}) base["network"].erase(key);
}

/// A source speaks for the figure that it came with.
void drop_old_sources(Json& base, const Json& layer) {
  if (!base.contains("sources")) return;
  for (const auto& section : layer.items()) {
    if (!section.value().is_object()) continue;
    for (const auto& entry : section.value().items()) base["sources"].erase(section.key() + "." + entry.key());
  }
}

/// One time for all collectives stays in force for those that a layer does not name.
void spell_out_collective_latency(Json& base, const Json& layer) {
  const Json::json_pointer place("/mpi/collective_latency");
  if (!base.contains(place) || !base[place].is_string() || !layer.contains(place) || !layer[place].is_object()) return;
  const Json time = std::exchange(base[place], Json::object());
  for (const auto& named : collective_op_names) base[place][named.first] = time;
}

/// A layer that says how messages move, and makes no exception for those within a node, speaks for them too.
void drop_old_exceptions(Json& base, const Json& layer) {
  if (!base.contains("mpi") || !layer.contains("mpi")) return;
  for (const std::string key : {"progress", "eager_limit"}) {
    if (!layer["mpi"].contains(key)) continue;
    base["mpi"].erase("node_" + key);
    if (base.contains("sources")) base["sources"].erase("mpi.node_" + key);
  }
}

/// Setting the one while the other holds would change nothing.
void check_link_bandwidth(const Json& base, const Value& layer) {
  const auto network = layer.find("network");
  if (!network || !network->find("link_bandwidth") || network->json().contains("axis_bandwidth")) return;
  if (!base.contains(Json::json_pointer("/network/axis_bandwidth"))) return;
  network->fail("link_bandwidth has no effect here, as the platform gives axis_bandwidth: set that, or set it to null");
}

class Resolver {
 public:
  Json resolve(const Json& platform, const fs::path& folder) {
    if (!platform.is_string()) return merge(platform, "platform", folder);
    const std::string name = platform;
    if (is_platform_name(name)) {
      if (const auto text = bundled_json("platforms", name)) return merge(parse_json(*text, name), "", folder);
      refuse(R"(platform: there is none named "{}". {} A file needs its ending, or ./ before it.)", printable(name),
             suggestion(name, bundled_names("platforms")));
    }
    const fs::path path = folder / name;
    const std::string text = read_text_file(path);
    if (std::any_of(files.begin(), files.end(), [&](const fs::path& seen) { return fs::equivalent(seen, path); })) {
      refuse(R"({}: "extends" leads back to this file, in a loop: remove one)", path.string());
    }
    if (files.size() >= limits::nesting)
      refuse(R"({}: "extends" is past the limit of {} files)", path.string(), limits::nesting);
    files.push_back(path);
    Json layer = lower_case(path.extension().string()) == ".xml" ? platform_from_simgrid_xml(text, path)
                                                                 : parse_json(text, path);
    if (layer.is_object() && !layer.contains("name")) layer["name"] = path.stem();
    try {
      return merge(layer, "", path.parent_path());
    } catch (const InputError& error) {
      refuse("{}: {}", path.string(), error.what());
    }
  }

  std::vector<fs::path> files;

 private:
  Json merge(const Json& layer, const std::string& path, const fs::path& folder) {
    const Value object(layer, path);
    check_platform_layer(object);
    const auto extended = object.find("extends");
    Json merged = extended ? resolve(extended->json(), folder) : Json::object();
    const bool changes_figures =
        layer.contains("node") || layer.contains("network") || layer.contains("mpi") || layer.contains("storage");
    if (changes_figures && !layer.contains("name") && merged.contains("name"))
      merged["name"] = merged["name"].get<std::string>() + " (changed)";
    drop_old_topology(merged, layer);
    check_link_bandwidth(merged, object);
    drop_old_sources(merged, layer);
    drop_old_exceptions(merged, layer);
    spell_out_collective_latency(merged, layer);
    merged.merge_patch(layer);
    merged.erase("extends");
    return merged;
  }
};

/// "100 Gb/s", "12.5 GB/s" and 1.25e10 all give the last.
std::string plain_figure(const Json& figure) {
  std::string text = figure.is_string() ? std::string(trimmed(figure.get<std::string>())) : json_text(figure);
  using enum Dimension;
  if (text.find_first_of("0123456789") != 0 && !text.starts_with('.') && !text.starts_with('+')) return plain_key(text);
  for (const Dimension dimension : {time, size, bandwidth, speed}) {
    try {
      const bool is_bare = text.find_first_not_of("0123456789.eE+-%") == text.npos;
      return fmt::format("{:.12g}", is_bare ? Value(figure).number(0, unlimited) : parse_quantity(text, dimension));
    } catch (const InputError&) {
      continue;
    }
  }
  return plain_key(text);
}

}  // namespace

std::string fingerprint(const Json& platform) {
  nlohmann::json sorted = platform;
  for (const char* key : {"name", "description", "sources", "$schema"}) sorted.erase(key);
  // The program writes these, so their spelling need not be made plain.
  if (sorted.contains("measured")) sorted["measured"] = "tables " + sorted["measured"].dump();
  const nlohmann::json figures = sorted.flatten();
  std::uint64_t hash = 0xcbf29ce484222325U;  // FNV-1a, which no library's version can change.
  for (const auto& entry : figures.items()) {
    for (const unsigned char byte : entry.key() + plain_figure(entry.value())) hash = (hash ^ byte) * 0x100000001b3U;
  }
  return fmt::format("{:016x}", hash);
}

std::set<std::string> estimated_keys(const Json& platform) {
  std::set<std::string> keys;
  const Json sources = platform.value("sources", Json::object());
  for (const auto& source : sources.items()) {
    const std::string text = source.value().is_string() ? lower_case(source.value().get<std::string>()) : "";
    if (text.starts_with("estimate") || text.starts_with("borrowed")) keys.insert(source.key());
  }
  return keys;
}

void add_library_rules(MpiSpec& mpi) {
  const std::vector<std::string> names = bundled_names("libraries");
  const std::string& name = names[Value(Json(mpi.library), "platform.mpi.library").position_in(names)];
  const Json library = parse_json(bundled_json("libraries", name).value_or(""), name);
  Form form;
  declare_algorithms(form, mpi.algorithms);
  form.read(Value(library["algorithms"], name));
}

bool is_platform_name(const std::string& text) { return text.find_first_of("./") == text.npos; }

Json resolve_platform(const Json& platform, std::vector<fs::path>* files) {
  Resolver resolver;
  Json resolved = resolver.resolve(platform, {});
  if (files != nullptr) files->insert(files->end(), resolver.files.begin(), resolver.files.end());
  return resolved;
}

}  // namespace overlapsim
