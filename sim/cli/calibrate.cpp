#include "calibration/calibrate.hpp"

#include <cstdio>

#include "calibration/benchmark_jobs.hpp"
#include "cli/shared_options.hpp"
#include "input/text_file.hpp"
#include "scenario/platforms.hpp"

namespace overlapsim {
namespace {

class Calibrate final : public Command {
 public:
  Options options() override {
    return Options{{"FILE", "",
                    "Output of `probe`, or of the OSU or Intel MPI benchmarks: latency, bandwidth, message rate, "
                    "Sendrecv, Exchange, "
                    "collectives or their overlap. FILE@64/2 says that it ran 64 ranks on 2 nodes, FILE@96/4x6 gives "
                    "their shape on a torus, and FILE@64/2,128/4 is a log of two jobs",
                    &files_, true},
                   {"--base", "PLATFORM", "The platform to start from, for its nodes and topology", &base_, true},
                   {"--ranks", "N", "The ranks of the collective benchmarks whose output does not say", &job_.ranks},
                   {"--nodes", "N", "Their nodes", &job_.nodes},
                   {"--ranks-per-node", "N", "Their ranks per node, in place of --nodes", &job_.ranks_per_node},
                   output_option(output_, "The new platform; by default it is printed")} +
           workers_.options();
  }

  Status run() override {
    std::vector<std::filesystem::path> inputs;
    resolve_platform(base_, &inputs);
    std::vector<Benchmark> benchmarks;
    for (const std::string& text : files_) {
      const BenchmarkFile file = split_job_counts(text);
      inputs.emplace_back(file.path);
      const std::vector<Benchmark> tables = read_tables(file);
      benchmarks.insert(benchmarks.end(), tables.begin(), tables.end());
    }
    check_output(output_, inputs);
    Calibration calibration = calibrate(base_, benchmarks, workers_.runner(), figures_);
    workers_.bar.clear();
    deliver(output_, platform_text(calibration.platform, folder_of(output_)));

    Table table{{"Benchmark", "rows", "mean error", "worst", "at", ""}};
    for (const auto& [name, rows, mean, worst, bytes, is_corrected] : calibration.agreements) {
      table.push_back({printable(name), std::to_string(rows), percent_text(mean), change_text(worst), size_text(bytes),
                       is_corrected ? "its table corrects that" : ""});
    }
    std::string text = table_text(table, "lrrrrl");
    notes_.insert(notes_.end(), calibration.notes.begin(), calibration.notes.end());
    for (const std::string& note : notes_) text += "Note: " + note + "\n";
    std::fputs((output_.empty() ? text : text + "Wrote " + output_ + "\n").c_str(), output_.empty() ? stderr : stdout);
    return done;
  }

 private:
  std::vector<Benchmark> read_tables(const BenchmarkFile& file) {
    const std::string text = read_text_file(file.path);
    if (!is_probe_output(text)) {
      std::vector<Benchmark> tables = parse_benchmarks(text, file.path, notes_);
      place_tables(tables, file, job_, notes_);
      return tables;
    }
    ProbeOutput probe = parse_probe_output(text, file.path);
    figures_.insert(figures_.end(), probe.figures.begin(), probe.figures.end());
    for (Benchmark& table : probe.tables) {
      for (const JobCounts& job : file.jobs) table.shape = job.nodes == table.nodes ? job.shape : table.shape;
    }
    return probe.tables;
  }

  std::vector<ProbedFigure> figures_;
  std::vector<std::string> files_;
  std::string base_;
  std::string output_;
  JobCounts job_;
  WorkerOptions workers_;
  std::vector<std::string> notes_;
};

}  // namespace

std::unique_ptr<Command> make_calibrate() { return std::make_unique<Calibrate>(); }

}  // namespace overlapsim
