#include "recording/log_reader.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "input/text_file.hpp"
#include "recording/collective_calls.hpp"

namespace overlapsim::recorded {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view log_title = "overlapsim-recording";
constexpr int log_format = 1;
constexpr double nanosecond = 1e-9;

fs::path log_path(const fs::path& folder, int rank) { return folder / fmt::format("rank-{}.txt", rank); }

/// The words of one line, taken from the left.
class Words {
 public:
  Words() = default;
  explicit Words(std::string_view line) : rest_(trimmed(line)) {}

  bool empty() const { return rest_.empty(); }
  std::string_view word() {
    const std::string_view first = rest_.substr(0, rest_.find(' '));
    rest_ = trimmed(rest_.substr(first.size()));
    return first;
  }
  std::int64_t number(std::int64_t least = INT64_MIN, std::int64_t most = INT64_MAX) {
    const std::string_view text = word();
    std::int64_t value = 0;
    const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (fault != std::errc() || end != text.data() + text.size() || value < least || value > most)
      refuse(R"(a number is missing or out of range at "{}")", printable(text));
    return value;
  }
  int count(int least = INT32_MIN, int most = INT32_MAX) { return static_cast<int>(number(least, most)); }
  double amount() { return static_cast<double>(number(0)); }

 private:
  std::string_view rest_;
};

/// Calls `read` with each line's name and the rest of it. Returns the ranks of the job.
template <class Read>
int read_log(const fs::path& folder, int rank, Read read) {
  if (!fs::exists(log_path(folder, rank)))
    refuse("rank {} has left no log. On several nodes, each must see this folder and get LD_PRELOAD", rank);
  std::ifstream file = open_file(log_path(folder, rank));
  int ranks = 0;
  std::int64_t number = 0;
  // A last line without its ending is only a part of one.
  for (std::string line; std::getline(file, line) && !file.eof();) {
    ++number;
    Words words(line.starts_with("\xEF\xBB\xBF") ? std::string_view(line).substr(3) : line);
    if (words.empty()) continue;
    try {
      const std::string_view name = words.word();
      if (ranks > 0) {
        read(name, words);
        if (name == "end") return ranks;
        continue;
      }
      if (name != log_title) refuse("this is no log of the recorder");
      if (words.number() != log_format) refuse("it is newer than this program: upgrade overlapsim");
      words.count(rank, rank);
      ranks = words.count(rank + 1, limits::ranks);
    } catch (const InputError& error) {
      refuse("the log of rank {}, line {}: {}", rank, number, error.what());
    }
  }
  refuse("the log of rank {} is cut off: that rank did not reach MPI_Finalize, or the disk was full", rank);
}

class LogReader {
 public:
  LogReader(TraceBuilder& builder, int rank) : builder_(builder), rank_(rank), calls_(builder, rank) {}

  void read(std::string_view name, Words& words) {
    if (name == "request" || name == "persistent" || name == "probed") return keep(name, words.number());
    post(none);
    if (name == "comm") return read_communicator(words);
    if (name == "cart") return read_grid(words);
    if (name == "free") return free(words.number());
    if (name == "other") return;
    if (name == "site") {
      const int number = words.count();
      sites_[number] = builder_.site_of(std::string(words.word()));
      return;
    }
    const double work = words.amount() * nanosecond;
    calls_.compute(work, static_cast<int>(std::min(1e9, words.amount())));
    const auto site = sites_.find(words.count());
    calls_.set_site(site == sites_.end() ? none : site->second);
    read_call(name, words);
  }

  double work = 0;
  double callers_work = 0;

 private:
  struct Communicator {
    std::vector<int> ranks;
    int group = 0;
  };
  /// A call, of which the next line may say that it is only posted or prepared.
  struct Pending {
    Calls parts;
    const Communicator* communicator = nullptr;
  };

  void read_call(std::string_view name, Words& words) {
    if (name == "wait" || name == "waitany" || name == "test") return complete(name, words);
    if (name == "start") return start(words);
    if (name == "end") {
      work = words.amount();
      callers_work = words.amount();
      return calls_.finish();
    }
    if (name == "mrecv") {
      if (auto probed = probed_.extract(words.number())) pending_ = std::move(probed.mapped());
      return;
    }
    const auto known = communicators_.find(words.number());
    if (known == communicators_.end()) refuse("its communicator is not defined");
    pending_ = {{}, &known->second};
    if (name == "recv") return add_message(Kind::receive, words);
    if (name == "send" || name == "bsend" || name == "sendrecv") {
      add_message(Kind::send, words);
      pending_.parts.back().is_buffered = name == "bsend";
      if (name == "sendrecv") exchange(words);
      return;
    }
    name.starts_with("Neighbor_") ? add_neighbours(words) : add_collective(name, words);
  }

  void read_communicator(Words& words) {
    const auto [known, is_new] = communicators_.try_emplace(words.number());
    if (!is_new) refuse("its communicator is defined twice");
    Communicator& made = known->second;
    while (!words.empty()) made.ranks.push_back(words.count(none, builder_.trace.ranks() - 1));
    builder_.count_calls(std::ssize(made.ranks) / 16.0);
    made.group = builder_.group_of(made.ranks);
  }

  void read_grid(Words& words) {
    CartesianGrid grid;
    while (!words.empty()) {
      grid.sides.push_back(words.count(1));
      grid.is_periodic.push_back(words.number() != 0);
    }
    if (builder_.trace.grid.sides.empty() && volume(grid.sides) == builder_.trace.ranks()) builder_.trace.grid = grid;
  }

  int peer_of(Words& words) const {
    const std::vector<int>& ranks = pending_.communicator->ranks;
    const int place = words.count(unknown, static_cast<int>(ranks.size()) - 1);
    return place < 0 ? place : ranks[place];
  }

  void add_part(Kind kind, int peer, int tag, double bytes) {
    pending_.parts.push_back(
        {.kind = kind, .peer = peer, .tag = tag, .group = pending_.communicator->group, .bytes = bytes});
  }

  void add_message(Kind kind, Words& words) {
    const int peer = peer_of(words);
    const int tag = words.count();
    const double bytes = words.amount();
    add_part(kind, peer, tag, kind == Kind::send ? bytes : 0);
    // In a receive's place for the bytes stands whether it took any source.
    pending_.parts.back().is_chance = kind == Kind::receive && bytes > 0;
  }

  void exchange(Words& words) {
    const int source = peer_of(words);
    add_part(Kind::receive, source, words.count(), 0);
    const int request = calls_.new_request();
    calls_.add(pending_.parts.back(), request);
    calls_.add(pending_.parts.front());
    calls_.wait(request);
    pending_ = {};
  }

  void add_neighbours(Words& words) {
    for (int sources = words.count(0); sources > 0; --sources)
      add_part(Kind::receive, peer_of(words), collective_tag, 0);
    while (!words.empty()) {
      const int peer = peer_of(words);
      add_part(Kind::send, peer, collective_tag, words.amount());
    }
  }

  void add_collective(std::string_view name, Words& words) {
    const Communicator& communicator = *pending_.communicator;
    std::optional<Call> call = collective_call(name, builder_.trace);
    if (!call) refuse(R"("{}" is no call that the recorder writes)", printable(name));
    call->group = communicator.group;
    if (call->is_vector) {
      std::map<int, double> by_rank;
      for (const int peer : communicator.ranks) by_rank[peer] = words.amount();
      std::vector<double>& sizes = builder_.vectors[rank_].emplace_back();
      for (const auto& entry : by_rank) sizes.push_back(entry.second);
      builder_.count_calls(std::ssize(sizes) / 8.0);
    } else if (!words.empty()) {
      const int root = peer_of(words);
      if (has_root(call->op)) call->peer = root;
      call->bytes = words.amount() * (call->op == CollectiveOp::reduce_scatter ? std::ssize(communicator.ranks) : 1);
    }
    pending_.parts = {*call};
  }

  /// A blocking call of several parts posts them all, and then waits.
  void post(int request) {
    const Pending pending = std::exchange(pending_, {});
    const bool waits = request == none && pending.parts.size() > 1;
    if (waits) request = calls_.new_request();
    for (const Call& part : pending.parts) {
      calls_.add(part, request);
      if (request != none && (part.peer == unknown || part.tag == unknown)) wildcards_[request] = pending.communicator;
    }
    if (waits) calls_.wait(request);
  }

  void keep(std::string_view how, RankBuilder::Handle handle) {
    if (how != "request") {
      (how == "probed" ? probed_ : persistent_)[handle] = std::exchange(pending_, {});
      return;
    }
    const int request = calls_.new_request();
    calls_.name(handle, request);
    post(request);
  }

  void start(Words& words) {
    while (!words.empty()) {
      const auto prepared = persistent_.find(words.number());
      if (prepared == persistent_.end()) continue;
      pending_ = prepared->second;
      keep("request", prepared->first);
    }
  }

  void free(RankBuilder::Handle handle) {
    persistent_.erase(handle);
    calls_.release(calls_.take(handle));
  }

  void complete(std::string_view how, Words& words) {
    calls_.pass_tests();
    while (!words.empty()) {
      const int request = calls_.take(words.number());
      const int source = words.count();
      const int tag = words.count();
      const bool is_cancelled = words.number() != 0;
      Call* call = calls_.posted(request);
      if (call == nullptr) continue;
      call->is_void = is_cancelled && call->is_message() && call->tag != collective_tag;
      if (const auto wildcard = wildcards_.extract(request); wildcard && !is_cancelled) {
        const std::vector<int>& ranks = wildcard.mapped()->ranks;
        call->is_chance = call->peer == unknown;
        if (call->peer == unknown && source >= 0 && source < std::ssize(ranks)) call->peer = ranks[source];
        call->tag = tag;
      }
      how == "test" ? calls_.wait_by_test(request) : calls_.wait(request, how == "waitany");
    }
  }

  TraceBuilder& builder_;
  int rank_;
  RankBuilder calls_;
  Pending pending_;
  std::map<std::int64_t, Communicator> communicators_;
  std::map<int, int> sites_;
  std::map<RankBuilder::Handle, Pending> persistent_;
  std::map<RankBuilder::Handle, Pending> probed_;
  std::map<int, const Communicator*> wildcards_;  ///< By request.
};

}  // namespace

LogSurvey survey_logs(const fs::path& folder) {
  const auto is_log = [](const fs::directory_entry& file) {
    return file.path().filename().string().starts_with("rank-");
  };
  if (std::none_of(fs::directory_iterator(folder), {}, is_log))
    refuse(
        "it holds no log of a rank, and no OTF2 trace. A recorded program must link MPI dynamically and call MPI_Init");
  LogSurvey survey;
  for (int rank = 0; rank < std::max(1, survey.ranks); ++rank) {
    const int ranks = read_log(folder, rank, [&](std::string_view name, Words& words) {
      if (name == "other") ++survey.left_out[std::string(words.word())];
    });
    if (rank > 0 && ranks != survey.ranks) refuse("the log of rank {} is from another job than that of rank 0", rank);
    survey.ranks = ranks;
  }
  return survey;
}

void read_logs(const fs::path& folder, TraceBuilder& builder) {
  const LogSurvey survey = survey_logs(folder);
  builder.trace.calls.resize(survey.ranks);
  builder.trace.left_out = survey.left_out;
  double work = 0;
  double callers_work = 0;
  for (int rank = 0; rank < survey.ranks; ++rank) {
    LogReader reader(builder, rank);
    read_log(folder, rank, [&](std::string_view name, Words& words) { reader.read(name, words); });
    work += reader.work;
    callers_work += reader.callers_work;
  }
  builder.trace.threads =
      static_cast<int>(std::clamp<double>(std::round(work / std::max(1.0, callers_work)), 1, limits::cores));
}

}  // namespace overlapsim::recorded
