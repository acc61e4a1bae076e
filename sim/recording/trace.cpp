#include "recording/trace.hpp"

#include "base/error.hpp"
#include "recording/log_reader.hpp"
#include "recording/matching.hpp"
#include "recording/otf2_reader.hpp"

namespace overlapsim::recorded {

Trace read_trace(const std::filesystem::path& path) try {
  namespace fs = std::filesystem;
  if (!fs::exists(path)) refuse("there is no such folder or file");
  std::vector<fs::path> anchors{path};
  if (fs::is_directory(path)) {
    anchors.assign(fs::directory_iterator(path), {});
    std::erase_if(anchors, [](const fs::path& file) { return lower_case(file.extension().string()) != ".otf2"; });
  } else if (lower_case(path.extension().string()) != ".otf2") {
    refuse("name the folder of a recording, or the .otf2 file of a trace");
  }
  if (anchors.size() > 1) refuse("it holds several OTF2 traces: name one");
  TraceBuilder builder;
  builder.trace.origin = path;
  anchors.empty() ? read_logs(path, builder) : read_otf2(anchors.front(), builder);
  match_collectives(builder);
  match_messages(builder.trace);
  return std::move(builder.trace);
} catch (const InputError& error) {
  refuse("{}: {}", path.string(), error.what());
}

std::string counts_text(const std::map<std::string, double>& counts) {
  std::vector<std::string> items;
  items.reserve(counts.size());
  for (const auto& [name, count] : counts) items.push_back(fmt::format("{} ({:.0f})", printable(name), count));
  return joined(items);
}

}  // namespace overlapsim::recorded
