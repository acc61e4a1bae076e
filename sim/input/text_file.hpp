#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

namespace overlapsim {

/// Refuses what is missing, or a folder.
std::ifstream open_file(const std::filesystem::path& path);

/// The file's text without a byte-order mark. Refuses what is missing, too large or not UTF-8.
std::string read_text_file(const std::filesystem::path& path);

/// Lines end in LF, CRLF or CR.
std::vector<std::string_view> split_lines(std::string_view text);

struct Line {
  int number;  ///< From 1.
  std::string_view text;
};

/// Trimmed, and without empty lines and # comments.
std::vector<Line> content_lines(std::string_view text);

/// Never an empty word.
std::vector<std::string_view> split_words(std::string_view text, std::string_view separators = " \t");

/// Trimmed. Commas inside brackets, braces or quotes do not split.
std::vector<std::string_view> split_at_commas(std::string_view text);

}  // namespace overlapsim
