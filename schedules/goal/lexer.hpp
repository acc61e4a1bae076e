#pragma once

#include <istream>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace overlapsim {

/// Cuts GOAL text into statements without comments. A line is one statement, but a brace is one by itself.
class GoalLexer {
 public:
  GoalLexer(std::istream& stream, std::string origin);

  /// The next statement's words, of which a colon is one. Empty at the end. They hold until the next call.
  std::span<const std::string_view> next();

  long line() const { return statement_line_; }
  [[noreturn]] void fail(const std::string& message, long line = 0) const;

 private:
  int take();
  void skip_comment();
  /// Returns false at the end of the text.
  bool read_statement();

  std::streambuf& source_;
  std::string origin_;
  std::string text_;
  std::vector<std::string_view> words_;
  long line_ = 1;
  long statement_line_ = 1;
};

}  // namespace overlapsim
