#include "calibration/benchmarks.hpp"

#include <algorithm>
#include <charconv>
#include <optional>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/names.hpp"
#include "input/text_file.hpp"

namespace overlapsim {
namespace {

bool contains(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::any_of(parts.begin(), parts.end(), [&](std::string_view part) { return text.find(part) != text.npos; });
}

std::optional<double> number_in(std::string_view word) {
  double number = 0;
  const auto [end, fault] = std::from_chars(word.data(), word.data() + word.size(), number);
  const bool is_number = fault == std::errc() && end == word.data() + word.size() && number >= 0 && number < 1e15;
  return is_number ? std::optional(number) : std::nullopt;
}

/// Of a title in lower case. Empty for a benchmark that is not modelled.
std::string osu_kind(std::string_view title) {
  if (contains(title, {"non-blocking", "multi", "bi-directional", "persistent", "cuda", "rocm", "openacc", "mpi_",
                       "neighbor", "allv", "allw", "gatherv", "partitioned"})) {
    return "";
  }
  static const Names<const char*> kinds{{"all-to-all personalized", "alltoall"},
                                        {"allreduce", "allreduce"},
                                        {"allgather", "allgather"},
                                        {"broadcast", "bcast"},
                                        {"barrier", "barrier"},
                                        {"mpi latency test", "ping-pong"},
                                        {"mpi bandwidth test", "bandwidth"}};
  for (const auto& [words, kind] : kinds) {
    if (contains(title, {words})) return kind;
  }
  return "";
}

std::string imb_kind(std::string_view name) {
  if (name == "pingpong") return "ping-pong";
  return name == "alltoall" || name == "allreduce" || name == "allgather" || name == "bcast" || name == "barrier"
             ? std::string(name)
             : "";
}

class BenchmarkReader {
 public:
  BenchmarkReader(const std::string& origin, std::vector<std::string>& notes) : origin_(origin), notes_(notes) {}

  std::vector<Benchmark> read(std::string_view text) {
    const std::string lower = lower_case(text);
    for (const std::string_view line : split_lines(lower)) {
      ++line_;
      read_line(trimmed(line));
    }
    close_table();
    if (is_intel_ && !tables_.empty() && !contains(lower, {"entering mpi_finalize"})) {
      notes_.push_back(origin_ + " does not reach MPI_Finalize: the run may have been cut short.");
    }
    if (tables_.empty()) {
      refuse(
          "{}: it holds no table that can be used: give the output of osu_latency, osu_bw, IMB PingPong, or of "
          "either's "
          "alltoall, allreduce, allgather, bcast or barrier",
          origin_);
    }
    return tables_;
  }

 private:
  void read_line(std::string_view line) {
    if (contains(line, {"received signal", "segmentation fault", "mpi_abort", "bad termination", "core dumped",
                        "exited on signal", "fatal error", "due to time limit"})) {
      refuse("{}, line {}: the run crashed (\"{}\"): run the benchmark again", origin_, line_, printable(line));
    }
    const std::vector<std::string_view> words = split_words(line, " \t#");
    if (words.empty()) return;
    if (line.starts_with('#') && words[0] == "osu") {
      open_table(osu_kind(line), line, false);
    } else if (line.starts_with('#') && words[0] == "benchmarking" && words.size() > 1) {
      open_table(imb_kind(words[1]), line, true);
    } else if (table_.kind.empty()) {
      return;
    } else if (line.starts_with('#') && words[0] == "processes" && words.size() > 2) {
      table_.ranks = static_cast<int>(std::min<double>(number_in(words[2]).value_or(0), limits::ranks));
    } else if (is_intel_ && (words[0] == "bytes" || words[0] == "repetitions")) {
      const auto is_time = [](std::string_view word) { return word == "t[usec]" || word == "t_avg[usec]"; };
      time_column_ = std::find_if(words.begin(), words.end(), is_time) - words.begin();
    } else if (!line.starts_with('#') && number_in(words[0])) {
      read_row(line, words);
    }
  }

  void open_table(std::string kind, std::string_view title, bool is_intel) {
    close_table();
    if (kind.empty())
      notes_.push_back(fmt::format("{}: \"{}\" is not modelled, and is passed over.", origin_, printable(title)));
    time_column_ = kind == "barrier" ? 0 : 1;
    table_ = {std::move(kind), origin_};
    is_intel_ = is_intel;
  }

  void close_table() {
    if (table_.kind.empty()) return;
    if (table_.points.empty() && !has_skipped_) {
      refuse("{}: the {} table has no rows, so the run crashed or was cut short: run it again", origin_, table_.kind);
    }
    has_skipped_ = false;
    if (!table_.points.empty()) tables_.push_back(table_);
  }

  void read_row(std::string_view line, const std::vector<std::string_view>& words) {
    if (contains(line, {"out-of-mem", "time-out", "int-overflow"})) {
      notes_.push_back(fmt::format("{}, line {}: the row has no time (\"{}\"), and is passed over.", origin_, line_,
                                   printable(words[1 % words.size()])));
      has_skipped_ = true;
      return;
    }
    if (words.back() == "fail") refuse("{}, line {}: the benchmark's validation failed: run it again", origin_, line_);
    const double bytes = table_.kind == "barrier" ? 0 : *number_in(words[0]);
    const auto value = time_column_ < words.size() ? number_in(words[time_column_]) : std::nullopt;
    if (!value || (!table_.points.empty() && words.size() < row_width_)) {
      refuse("{}, line {}: the row is cut short, or its numbers have no decimal point: \"{}\"", origin_, line_,
             printable(line));
    }
    row_width_ = words.size();
    if (!table_.points.empty() && bytes <= table_.points.back().bytes)
      refuse("{}, line {}: the sizes do not rise: keep one run a table", origin_, line_);
    // A collective of no bytes returns at once, and a time of 0.00 is below the timer.
    if (*value < 1e-3 || (bytes == 0 && table_.kind != "ping-pong" && table_.kind != "barrier")) return;
    table_.points.push_back({bytes, table_.kind == "bandwidth" ? bytes / (*value * 1e6) : *value * 1e-6});
  }

  const std::string& origin_;
  std::vector<std::string>& notes_;
  std::vector<Benchmark> tables_;
  Benchmark table_;
  bool is_intel_ = false;
  bool has_skipped_ = false;
  std::size_t time_column_ = 1;
  std::size_t row_width_ = 0;
  int line_ = 0;
};

}  // namespace

std::vector<Benchmark> parse_benchmarks(std::string_view text, const std::string& origin,
                                        std::vector<std::string>& notes) {
  return BenchmarkReader(origin, notes).read(text);
}

}  // namespace overlapsim
