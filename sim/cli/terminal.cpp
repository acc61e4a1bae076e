#include "cli/terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include <boost/algorithm/string/replace.hpp>

#include "base/error.hpp"
#include "process/output.hpp"

namespace overlapsim {

void print(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); }

void print_json(const Json& json) { print(json_text(json, 1) + "\n"); }

void print_notes(const Json& notes) {
  for (const Json& note : notes) print("Note: " + note.get<std::string>() + "\n");
}

void deliver(const std::string& path, std::string_view text) { path.empty() ? print(text) : write_file(path, text); }

int terminal_width() {
  winsize size{};
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col >= 60 ? size.ws_col : 110;
}

std::string shell_word(const std::string& text) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view("_-.=/,").find(letter) != std::string_view::npos;
  };
  if (!text.empty() && std::all_of(text.begin(), text.end(), is_plain)) return text;
  return "'" + boost::replace_all_copy(text, "'", R"('\'')") + "'";
}

ProgressBar::ProgressBar() : is_terminal_(isatty(STDERR_FILENO) != 0) {}

void ProgressBar::show(double share, const std::string& detail) {
  using namespace std::chrono_literals;
  constexpr int width = 30;
  const Clock::time_point now = Clock::now();
  if (share < std::exchange(last_share_, share)) start_ = now;
  const double passed = std::chrono::duration<double>(now - start_).count();
  if (!is_terminal_) return warn_if_slow(share, passed);
  if (now - last_drawn_ < (is_shown_ ? 200ms : 700ms)) return;
  last_drawn_ = now;
  is_shown_ = true;
  const auto left = static_cast<long>(std::min(1e9, passed * (1 - share) / std::max(share, 1e-12)));
  const std::string estimate = share > 0 ? fmt::format(", {}:{:02} left", left / 60, left % 60) : "";
  const std::string bar(static_cast<std::size_t>(width * std::clamp(share, 0.0, 1.0)), '#');
  std::fputs(fmt::format("\r[{:<{}}] {:.0f}%{}{}\x1b[K", bar, width, 100 * share, detail, estimate).c_str(), stderr);
}

void ProgressBar::warn_if_slow(double share, double passed) {
  constexpr double least_passed = 2;
  constexpr double minute = 60;
  constexpr double slow = 40;  // Steps can cost twice as much once the ranks have drifted apart.
  // Before any of the work is done, all that is known is how long it has taken so far.
  const double whole = share > 0 ? passed / share : passed;
  if (passed < least_passed || whole < (share > 0 ? slow : minute / 4) || std::exchange(has_warned_, true)) return;
  const std::string length =
      whole < 2 * minute ? fmt::format("{:.0f} s", whole) : fmt::format("{:.0f} minutes", whole / minute);
  const std::string outlook =
      share > 0 ? "at this pace, the work takes about " + length
                : fmt::format("no part of the work has ended after {:.0f} s, so it may take minutes", passed);
  std::fputs(fmt::format("overlapsim: {}. Fewer ranks or steps are quicker.\n", outlook).c_str(), stderr);
}

void ProgressBar::clear() {
  if (std::exchange(is_shown_, false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace overlapsim
