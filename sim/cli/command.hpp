#pragma once

#include <functional>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace overlapsim {

/// Exit statuses.
enum Status : int { done = 0, failed = 1, bad_input = 2, check_failed = 3 };

/// An option or argument, in CLI11's notation, and where its value goes.
struct Option {
  /// Hears each use of the option, in the order of the command line.
  using Listener = std::function<void(const std::string&)>;

  std::string names;
  std::string value_name;
  std::string help;
  std::variant<bool*, int*, std::string*, std::vector<std::string>*, Listener> target;
  bool is_required = false;
};

class Command {
 public:
  virtual ~Command() = default;
  virtual std::vector<Option> options() = 0;
  /// Where the words after "--" go untouched, for a command that runs another.
  virtual std::vector<std::string>* words_after_dashes() { return nullptr; }
  virtual Status run() = 0;

  std::vector<std::string> arguments;  ///< The command line after the program's name.
};

struct CommandKind {
  std::string name;
  std::string summary;
  std::string example;
  std::unique_ptr<Command> (*make)();
};

const std::vector<CommandKind>& command_kinds();

/// Parses the command line, runs its command, and reports what goes wrong.
int run_program(int argc, char** argv);

}  // namespace overlapsim
