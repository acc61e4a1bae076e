#include "calibration/calibrate.hpp"

#include <cstdio>

#include "base/limits.hpp"
#include "cli/shared_options.hpp"
#include "input/text_file.hpp"
#include "scenario/platforms.hpp"

namespace overlapsim {
namespace {

struct BenchmarkFile {
  std::string path;
  int ranks = 0;
  int nodes = 0;
  Shape shape{};
};

/// "alltoall.txt@64/2" is 64 ranks on 2 nodes, and "@1536/4x6x16" gives their shape on a torus.
BenchmarkFile split_counts(const std::string& text) {
  const std::size_t at = text.rfind('@');
  const auto counts =
      at == text.npos ? std::vector<std::string_view>() : split_words(std::string_view(text).substr(at + 1), "/");
  if (counts.size() != 2 || std::filesystem::exists(text)) return {text};
  const auto count = [&](std::string_view word) { return Value(Json(word), text).count(1, limits::ranks); };
  Shape shape;
  for (const std::string_view side : split_words(counts[1], "xX")) shape.push_back(count(side));
  if (shape.empty() || volume(shape) > limits::nodes)
    refuse("{}: write @RANKS/NODES, within the limit of {} nodes", printable(text), limits::nodes);
  return {text.substr(0, at), count(counts[0]), static_cast<int>(volume(shape)), shape.size() > 1 ? shape : Shape()};
}

class Calibrate final : public Command {
 public:
  Options options() override {
    return Options{{"FILE", "",
                    "Benchmark output. FILE@64/2 says that it ran 64 ranks on 2 nodes, and FILE@96/4x6 gives their "
                    "shape on a torus",
                    &files_, true},
                   {"--base", "PLATFORM", "The platform to start from, for its nodes and topology", &base_, true},
                   {"--ranks", "N", "Of the collective benchmarks that do not say", &ranks_},
                   {"--nodes", "N", "The same", &nodes_},
                   output_option(output_, "The new platform; by default it is printed")} +
           workers_.options();
  }

  Status run() override {
    std::vector<std::filesystem::path> inputs;
    resolve_platform(base_, &inputs);
    std::vector<Benchmark> benchmarks;
    for (const std::string& text : files_) {
      const BenchmarkFile file = split_counts(text);
      inputs.emplace_back(file.path);
      for (Benchmark& benchmark : parse_benchmarks(read_text_file(file.path), file.path, notes_)) {
        benchmarks.push_back(with_counts(std::move(benchmark), file));
      }
    }
    check_output(output_, inputs);
    Calibration calibration = calibrate(base_, benchmarks, workers_.runner());
    workers_.bar.clear();
    deliver(output_, platform_text(calibration.platform, folder_of(output_)));

    Table table{{"Benchmark", "rows", "mean error", "worst", "at"}};
    for (const auto& [name, rows, mean, worst, bytes] : calibration.agreements) {
      table.push_back(
          {printable(name), std::to_string(rows), percent_text(mean), change_text(worst), size_text(bytes)});
    }
    std::string text = table_text(table, "lr");
    notes_.insert(notes_.end(), calibration.notes.begin(), calibration.notes.end());
    for (const std::string& note : notes_) text += "Note: " + note + "\n";
    std::fputs((output_.empty() ? text : text + "Wrote " + output_ + "\n").c_str(), output_.empty() ? stderr : stdout);
    return done;
  }

 private:
  Benchmark with_counts(Benchmark benchmark, const BenchmarkFile& file) {
    if (!benchmark.is_collective()) {
      if (file.nodes == 0)
        notes_.push_back(
            fmt::format("{0} is taken to be between two nodes. Write {0}@2/1 if it ran within one.", file.path));
      benchmark.ranks = 2;
      benchmark.nodes = file.nodes == 1 ? 1 : 2;
      return benchmark;
    }
    const int nodes = file.nodes > 0 ? file.nodes : nodes_;
    const int ranks = file.ranks > 0 ? file.ranks : (ranks_ > 0 ? ranks_ : benchmark.ranks);
    if (nodes > ranks && ranks > 0)
      refuse("{}: {} ranks cannot fill {} nodes: the ranks come first", file.path, ranks, nodes);
    if (ranks == 0 || nodes == 0) {
      refuse(
          "{0}: how many ranks ran its {1}, and on how many nodes? Write {0}@RANKS/NODES, or give --ranks and --nodes",
          file.path, benchmark.kind);
    }
    if (benchmark.ranks > ranks)
      refuse("{}: it has a table of {} ranks, more than the {} given", file.path, benchmark.ranks, ranks);
    // The Intel benchmarks also run on the first 2, 4, 8, ... ranks.
    if (benchmark.ranks == 0) benchmark.ranks = ranks;
    benchmark.nodes = ceil_div(benchmark.ranks, ceil_div(ranks, nodes));
    benchmark.shape = file.shape;
    return benchmark;
  }

  std::vector<std::string> files_;
  std::string base_;
  std::string output_;
  int ranks_ = 0;
  int nodes_ = 0;
  WorkerOptions workers_;
  std::vector<std::string> notes_;
};

}  // namespace

std::unique_ptr<Command> make_calibrate() { return std::make_unique<Calibrate>(); }

}  // namespace overlapsim
