#include "schedules/goal/lexer.hpp"

#include "base/error.hpp"

namespace overlapsim {
namespace {

constexpr int end_of_text = std::char_traits<char>::eof();
constexpr std::size_t longest_statement = 4096;

}  // namespace

GoalLexer::GoalLexer(std::istream& stream, std::string origin) : source_(*stream.rdbuf()), origin_(std::move(origin)) {
  for (const int mark : {0xEF, 0xBB, 0xBF}) {
    if (source_.sgetc() == mark) source_.sbumpc();
  }
}

void GoalLexer::fail(const std::string& message, long line) const {
  refuse("{}, line {}: {}", origin_, line > 0 ? line : statement_line_, message);
}

/// Every kind of line end comes back as one line feed.
int GoalLexer::take() {
  const int letter = source_.sbumpc();
  if (letter == 0) refuse("{}: the file is UTF-16 or binary: save it as UTF-8 text", origin_);
  if (letter != '\r' && letter != '\n') return letter;
  if (letter == '\r' && source_.sgetc() == '\n') source_.sbumpc();
  ++line_;
  return '\n';
}

void GoalLexer::skip_comment() {
  if (take() == '/') {
    while (source_.sgetc() != end_of_text && source_.sgetc() != '\n' && source_.sgetc() != '\r') take();
    return;
  }
  const long first_line = line_;
  for (int before = 0, letter = take(); before != '*' || letter != '/'; before = letter, letter = take()) {
    if (letter == end_of_text) fail("the comment is not closed: add */", first_line);
  }
}

bool GoalLexer::read_statement() {
  text_.clear();
  statement_line_ = line_;
  for (int ahead = source_.sgetc(); ahead != end_of_text; ahead = source_.sgetc()) {
    if (ahead == '{' || ahead == '}') {
      if (text_.empty()) text_ = static_cast<char>(take());
      return true;
    }
    const int letter = take();
    if (letter == '\n') return true;
    if (letter == '/' && (source_.sgetc() == '/' || source_.sgetc() == '*')) {
      skip_comment();
      if (line_ != statement_line_) return true;
      text_ += ' ';
    } else if (letter == ':') {
      text_ += " : ";
    } else if (letter != ' ' && letter != '\t') {
      text_ += static_cast<char>(letter);
    } else if (!text_.empty() && text_.back() != ' ') {
      text_ += ' ';
    }
    if (text_.size() > longest_statement)
      fail(fmt::format("the line is past the limit of {} characters", longest_statement));
  }
  return !text_.empty();
}

std::span<const std::string_view> GoalLexer::next() {
  words_.clear();
  while (words_.empty() && read_statement()) {
    const std::string_view text = text_;
    for (std::size_t start = text.find_first_not_of(' '); start != text.npos;) {
      const std::size_t end = text.find(' ', start);
      words_.push_back(text.substr(start, end - start));
      start = text.find_first_not_of(' ', end);
    }
  }
  return words_;
}

}  // namespace overlapsim
