#include "input/text_file.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>

#include <boost/algorithm/string/replace.hpp>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/names.hpp"

namespace overlapsim {

std::ifstream open_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) refuse("{}: cannot open the file: {}", path.string(), std::strerror(errno));
  if (std::filesystem::is_directory(path)) refuse("{}: this is a folder: name a file in it", path.string());
  return file;
}

std::string read_text_file(const std::filesystem::path& path) {
  const auto check_size = [&](std::uintmax_t bytes) {
    if (bytes > limits::file_bytes) {
      refuse("{}: the file is past the limit of {} MiB", path.string(), limits::file_bytes >> 20);
    }
  };
  std::ifstream file = open_file(path);
  if (std::filesystem::is_regular_file(path)) check_size(std::filesystem::file_size(path));

  std::string text;
  std::array<char, 1 << 16> block{};
  while (file.read(block.data(), block.size()) || file.gcount() > 0) {
    text.append(block.data(), file.gcount());
    check_size(text.size());  // A pipe has no size to ask for.
  }
  if (file.bad()) refuse("{}: cannot read the file: {}", path.string(), std::strerror(errno));
  if (text.find('\0') != std::string::npos) {
    refuse("{}: the file is UTF-16 or binary: save it as UTF-8 text", path.string());
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  boost::replace_all(text, "\u00a0", " ");  // Text that is pasted from a page has no-break spaces.
  return text;
}

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    lines.push_back(text.substr(0, end));
    text.remove_prefix(std::min(text.size(), end + (text.substr(end).starts_with("\r\n") ? 2 : 1)));
  }
  return lines;
}

std::vector<Line> content_lines(std::string_view text) {
  std::vector<Line> lines;
  int number = 0;
  for (const std::string_view line : split_lines(text)) {
    const std::string_view content = trimmed(line.substr(0, line.find('#')));
    ++number;
    if (!content.empty()) lines.push_back({number, content});
  }
  return lines;
}

std::vector<std::string_view> split_words(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> words;
  for (std::size_t start = text.find_first_not_of(separators); start != text.npos;) {
    const std::size_t end = text.find_first_of(separators, start);
    words.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return words;
}

std::vector<std::string_view> split_at_commas(std::string_view text) {
  std::vector<std::string_view> items;
  int depth = 0;
  bool is_quoted = false;
  std::size_t start = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (is_quoted && text[at] == '\\') {
      ++at;
    } else if (text[at] == '"') {
      is_quoted = !is_quoted;
    } else if (!is_quoted) {
      depth += std::string_view("[{(").find(text[at]) != text.npos ? 1 : 0;
      depth -= std::string_view("]})").find(text[at]) != text.npos ? 1 : 0;
      if (text[at] != ',' || depth > 0) continue;
      items.push_back(trimmed(text.substr(start, at - start)));
      start = at + 1;
    }
  }
  items.push_back(trimmed(text.substr(std::min(start, text.size()))));
  return items;
}

}  // namespace overlapsim
