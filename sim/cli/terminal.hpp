#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "input/json.hpp"

namespace overlapsim {

void print(std::string_view text);
void print_json(const Json& json);
/// Each text of a JSON list on a line of its own.
void print_notes(const Json& notes);

/// To `path`, or to standard output if that is empty.
void deliver(const std::string& path, std::string_view text);

int terminal_width();

/// One word for a POSIX shell, whatever it holds.
std::string shell_word(const std::string& text);

/// Shows on standard error, if that is a terminal and the work is not over at once. Elsewhere it writes one line, if
/// the work is headed for minutes.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  /// A share below the last one starts the estimate anew.
  void show(double share, const std::string& detail = "");
  void clear();

 private:
  using Clock = std::chrono::steady_clock;

  void warn_if_slow(double share, double passed);

  bool is_terminal_;
  bool is_shown_ = false;
  bool has_warned_ = false;
  double last_share_ = 0;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_drawn_ = start_;
};

}  // namespace overlapsim
