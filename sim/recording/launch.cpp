#include "recording/launch.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <map>
#include <system_error>

#include "base/error.hpp"
#include "base/names.hpp"
#include "bundle/bundle.hpp"
#include "input/text_file.hpp"
#include "process/output.hpp"

namespace overlapsim::recorded {
namespace {

namespace fs = std::filesystem;

constexpr const char* library_name = "liboverlapsim-recorder.so";

// As a shell reports them.
constexpr int not_started = 127;
constexpr int ended_by_signal = 128;

using Environment = std::map<std::string, std::string>;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool is_program(const std::string& name) {
  if (name.find('/') != name.npos) return access(name.c_str(), X_OK) == 0;
  const std::string folders = variable("PATH");
  return std::ranges::any_of(split_words(folders, ":"),
                             [&](std::string_view folder) { return is_program(fs::path(folder) / name); });
}

int run_command(std::vector<std::string> command, const Environment& environment) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start " + command.front());
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);  // NOLINT(cppcoreguidelines-pro-type-vararg)
    std::signal(SIGXFSZ, SIG_DFL);
    for (const auto& [name, value] : environment) setenv(name.c_str(), value.c_str(), 1);
    execvp(words.front(), words.data());
    fmt::print(stderr, "overlapsim: cannot start {}: {}\n", printable(command.front()), std::strerror(errno));
    _exit(not_started);
  }
  // Ctrl-C goes to the launcher too, which then ends its ranks.
  const auto handler = std::signal(SIGINT, SIG_IGN);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  std::signal(SIGINT, handler);
  return WIFEXITED(status) ? WEXITSTATUS(status) : ended_by_signal + WTERMSIG(status);
}

void build_recorder(const std::string& compiler, const fs::path& folder) {
  fs::create_directories(folder);
  for (const auto& [path, text] : bundled_files()) {
    if (path.starts_with("recorder/")) write_file(folder / fs::path(path).filename(), text);
  }
  const int status = run_command(
      {compiler, "-O1", "-shared", "-fPIC", "-pthread", folder / "recorder.c", "-o", folder / library_name, "-ldl"},
      {});
  if (status == 0) return;
  fs::remove_all(folder);
  refuse("{} could not build the recorder: name the C compiler of the program's MPI with --mpicc", printable(compiler));
}

Environment preloading(const fs::path& folder) {
  Environment environment;
  const auto put_first = [&](const char* name, const std::string& value) {
    environment[name] = variable(name).empty() ? value : value + ":" + variable(name);
  };
  // LD_PRELOAD ends a path at a space, and the search path does not.
  const bool has_space = folder.string().find(' ') != std::string::npos;
  put_first("LD_PRELOAD", has_space ? fs::path(library_name) : folder / library_name);
  if (has_space) put_first("LD_LIBRARY_PATH", folder);
  // Threads that spin while they wait would count as compute.
  if (variable("OMP_WAIT_POLICY").empty()) environment["OMP_WAIT_POLICY"] = "passive";
  return environment;
}

}  // namespace

std::string compiler_for(const std::vector<std::string>& command) {
  for (const fs::path word : command) {
    if (word.stem() != "mpirun" && word.stem() != "mpiexec") continue;
    for (const std::string& name : {"mpicc" + word.extension().string(), std::string("mpicc")}) {
      if (is_program(word.parent_path() / name)) return word.parent_path() / name;
    }
  }
  return "mpicc";
}

int record(const std::vector<std::string>& command, const std::string& compiler, const fs::path& folder) {
  const fs::path home = fs::absolute(folder) / "recorder";
  if (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder)))
    refuse("{} is there already: name a new folder, or remove it", folder.string());
  if (home.string().find_first_of(":;$") != std::string::npos)
    refuse("{}: a library cannot be loaded from a path with a colon, a semicolon or a dollar sign: name another folder",
           home.string());
  if (!is_program(command.front())) refuse(R"(there is no program "{}" to run)", printable(command.front()));
  if (!is_program(compiler))
    refuse(R"(there is no program "{}": name the C compiler of the program's MPI with --mpicc)", printable(compiler));
  build_recorder(compiler, home);
  const int status = run_command(command, preloading(home));
  // With nothing recorded, the same folder serves the next try.
  if (std::distance(fs::directory_iterator(folder), {}) == 1) fs::remove_all(home);
  return status;
}

}  // namespace overlapsim::recorded
