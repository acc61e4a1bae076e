#include "cli/plot.hpp"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <system_error>

namespace overlapsim {

void start_plot(const std::vector<std::string>& arguments) {
  namespace fs = std::filesystem;
  const fs::path program = fs::read_symlink("/proc/self/exe");
  setenv("OVERLAPSIM_PROGRAM", program.c_str(), 1);
  const fs::path folder = program.parent_path();
  const fs::path packages =
      fs::exists(folder / "python") ? folder / "python" : folder / ".." / "share" / "overlapsim" / "python";
  const fs::path own_python = folder / "venv" / "bin" / "python";  // scripts/setup makes it.
  const char* chosen = std::getenv("OVERLAPSIM_PYTHON");
  std::vector<std::string> words{
      chosen != nullptr ? chosen : (fs::exists(own_python) ? own_python.string() : "python3"), "-c",
      "import sys; sys.path[0] = sys.argv.pop(1); from overlapsim.launcher import plot; plot()", packages};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  execvp(argv.front(), argv.data());
  throw std::system_error(errno, std::generic_category(),
                          "cannot start " + words.front() + " (OVERLAPSIM_PYTHON names another)");
}

}  // namespace overlapsim
