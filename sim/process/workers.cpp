#include "process/workers.hpp"

#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <list>
#include <system_error>

#include "base/error.hpp"

namespace overlapsim {
namespace {

int check(int status, const char* what) {
  if (status < 0) throw std::system_error(errno, std::generic_category(), what);
  return status;
}

int usable_cores() {
  cpu_set_t cores;
  check(sched_getaffinity(0, sizeof cores, &cores), "cannot count the cores");
  return CPU_COUNT(&cores);
}

[[noreturn]] void work_and_exit(const std::function<Json()>& work, int pipe, int cpu_seconds) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (cpu_seconds > 0) {
    const rlimit no_core_file{0, 0};
    const rlimit time{static_cast<rlim_t>(cpu_seconds), static_cast<rlim_t>(cpu_seconds) + 5};
    setrlimit(RLIMIT_CORE, &no_core_file);
    setrlimit(RLIMIT_CPU, &time);
  }
  Json reply;
  try {
    reply = {{"value", work()}};
  } catch (const InputError& error) {
    reply = {{"refusal", error.what()}};
  } catch (const std::bad_alloc&) {
    reply = {{"failure", "a worker ran out of memory: run fewer at once with --jobs"}};
  } catch (const std::exception& error) {
    reply = {{"failure", error.what()}};
  }
  const std::string text = json_text(reply);
  for (std::size_t sent = 0; sent < text.size();) {
    const ssize_t count = write(pipe, text.data() + sent, text.size() - sent);
    if (count < 0 && errno != EINTR) _exit(1);
    sent += std::max<ssize_t>(count, 0);
  }
  _exit(0);
}

class Worker {
 public:
  Worker(int piece, const std::function<Json()>& work, int cpu_seconds) : piece_(piece), cpu_seconds_(cpu_seconds) {
    std::array<int, 2> ends{};
    check(pipe(ends.data()), "cannot make a pipe");
    std::fflush(nullptr);  // Or the worker would print what is buffered again.
    process_ = check(fork(), "cannot start a worker");
    if (process_ == 0) work_and_exit(work, ends[1], cpu_seconds);
    close(ends[1]);
    pipe_ = ends[0];
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  ~Worker() {
    close(pipe_);
    if (process_ == 0) return;
    kill(process_, SIGKILL);
    waitpid(process_, nullptr, 0);
  }

  int piece() const { return piece_; }
  pollfd watch() const { return {pipe_, POLLIN, 0}; }

  /// Returns whether more may come.
  bool read_some() {
    std::array<char, 1 << 16> block{};
    const int count = check(static_cast<int>(read(pipe_, block.data(), block.size())), "cannot hear a worker");
    reply_.append(block.data(), count);
    return count > 0;
  }

  Answer finish() {
    int status = 0;
    check(waitpid(std::exchange(process_, 0), &status, 0), "cannot wait for a worker");
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGXCPU && cpu_seconds_ > 0) {
      return {nullptr, fmt::format("it takes over {} s to simulate", cpu_seconds_), true};
    }
    if (WIFSIGNALED(status)) {
      throw std::runtime_error(
          fmt::format("a worker was ended by a signal ({}). If memory ran out, run fewer at once with --jobs",
                      strsignal(WTERMSIG(status))));
    }
    if (status != 0) throw std::runtime_error("a worker ended without an answer");
    Json reply = Json::parse(reply_);
    if (reply.contains("failure")) throw std::runtime_error(reply["failure"].get<std::string>());
    return {std::move(reply["value"]), reply.value("refusal", "")};
  }

 private:
  int piece_;
  int cpu_seconds_;
  pid_t process_ = 0;
  int pipe_ = -1;
  std::string reply_;
};

}  // namespace

void Workers::run(int pieces, const std::function<Json(int)>& work,
                  const std::function<void(int, Answer)>& on_answer) const {
  const int at_once = count > 0 ? count : usable_cores();
  std::list<Worker> busy;
  for (int started = 0, done = 0; done < pieces;) {
    if (on_progress) on_progress(done, pieces);
    for (; started < pieces && std::ssize(busy) < at_once; ++started) {
      busy.emplace_back(
          started, [&] { return work(started); }, cpu_seconds);
    }
    std::vector<pollfd> pipes;
    for (const Worker& worker : busy) pipes.push_back(worker.watch());
    if (poll(pipes.data(), pipes.size(), 500) < 0 && errno != EINTR) check(-1, "cannot wait for the workers");
    auto worker = busy.begin();
    for (const pollfd& pipe : pipes) {
      if (pipe.revents == 0 || worker->read_some()) {
        ++worker;
        continue;
      }
      on_answer(worker->piece(), worker->finish());
      worker = busy.erase(worker);
      ++done;
    }
  }
}

std::vector<Json> Workers::run_all(int pieces, const std::function<Json(int)>& work) const {
  std::vector<Json> values(pieces);
  run(pieces, work, [&](int piece, Answer answer) {
    if (answer.is_refused()) throw InputError(answer.refusal);
    values[piece] = std::move(answer.value);
  });
  return values;
}

}  // namespace overlapsim
