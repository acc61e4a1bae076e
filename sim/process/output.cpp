#include "process/output.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <fstream>
#include <system_error>

#include "base/error.hpp"

namespace overlapsim {
namespace {

namespace fs = std::filesystem;

/// `shown` names the file in the error.
void write_bytes(const fs::path& path, int flags, std::string_view text, bool syncs, const fs::path& shown) {
  const int file = open(path.c_str(), O_WRONLY | flags, 0666);
  bool is_well = file >= 0;
  while (is_well && !text.empty()) {
    const ssize_t count = write(file, text.data(), text.size());
    is_well = count >= 0 || errno == EINTR;
    text.remove_prefix(std::max<ssize_t>(count, 0));
  }
  is_well = is_well && (!syncs || fsync(file) == 0);
  const int fault = errno;
  if (file >= 0 && close(file) == 0 && is_well) return;
  throw std::system_error(is_well ? errno : fault, std::generic_category(), "cannot write " + shown.string());
}

}  // namespace

void write_file(const fs::path& path, std::string_view text) {
  if (fs::exists(path) && !fs::is_regular_file(path)) return write_bytes(path, 0, text, false, path);
  const fs::path target = fs::weakly_canonical(path);
  const fs::path draft = fmt::format("{}.{}.tmp", target.string(), getpid());
  try {
    write_bytes(draft, O_CREAT | O_EXCL, text, true, path);
    if (fs::exists(target)) fs::permissions(draft, fs::status(target).permissions());
    fs::rename(draft, target);
  } catch (const std::system_error&) {
    std::error_code ignored;
    fs::remove(draft, ignored);
    throw;
  }
}

void check_output(const fs::path& path, const std::vector<fs::path>& inputs) {
  if (path.empty()) return;
  std::error_code missing;
  for (const fs::path& input : inputs) {
    if (fs::equivalent(path, input, missing))
      refuse("{} is an input, and would be lost: name another file", path.string());
  }
  if (fs::is_directory(path, missing)) refuse("{} is a folder: name a file in it", path.string());
  const fs::path place = fs::exists(path, missing) ? path : fs::absolute(path).parent_path();
  if (access(place.c_str(), W_OK) != 0)
    refuse("cannot write {}: {}", path.string(), std::generic_category().message(errno));
}

Journal::Journal(fs::path path) : path_(std::move(path)) {
  std::ifstream file(path_);
  for (std::string line; std::getline(file, line);) {
    // The last line may be torn.
    const Json entry = Json::parse(line, nullptr, /*allow_exceptions=*/false);
    if (entry.is_array() && entry.size() == 2 && entry[0].is_string() && entry[1].is_object())
      answers_[entry[0]] = {entry[1], ""};
  }
}

const Answer* Journal::find(const std::string& key) const {
  const auto found = answers_.find(key);
  return found == answers_.end() ? nullptr : &found->second;
}

void Journal::add(const std::string& key, const Answer& answer) {
  if (path_.empty() || answer.is_refused()) return;
  write_bytes(path_, O_CREAT | O_APPEND, "\n" + json_text(Json::array({key, answer.value})), false, path_);
}

void Journal::discard() const {
  if (!path_.empty()) fs::remove(path_);
}

}  // namespace overlapsim
