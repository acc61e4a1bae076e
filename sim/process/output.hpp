#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "process/workers.hpp"

namespace overlapsim {

/// The file appears whole or not at all: an old one stays as it was if writing fails.
void write_file(const std::filesystem::path& path, std::string_view text);

/// Refuses, before any work is done, a path that cannot be written or that is one of the inputs.
void check_output(const std::filesystem::path& path, const std::vector<std::filesystem::path>& inputs);

/// Answers saved as they come, each under a key that holds all it depends on. An empty path saves nothing.
class Journal {
 public:
  explicit Journal(std::filesystem::path path);

  bool is_kept() const { return !path_.empty(); }
  const Answer* find(const std::string& key) const;
  void add(const std::string& key, const Answer& answer);
  void discard() const;

 private:
  std::filesystem::path path_;
  std::map<std::string, Answer> answers_;
};

}  // namespace overlapsim
