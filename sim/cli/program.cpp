#include <csignal>
#include <cstdio>
#include <map>
#include <system_error>

#include <CLI/CLI.hpp>

#include "base/error.hpp"
#include "base/names.hpp"
#include "bundle/bundle.hpp"
#include "cli/command.hpp"
#include "cli/plot.hpp"

namespace overlapsim {
namespace {

using Listeners = std::map<const CLI::Option*, Option::Listener>;

void add_option(CLI::App& app, const Option& option, Listeners& listeners) {
  CLI::Option* added = nullptr;
  if (const auto* flag = std::get_if<bool*>(&option.target)) {
    added = app.add_flag(option.names, **flag, option.help);
  } else if (const auto* number = std::get_if<int*>(&option.target)) {
    added = app.add_option(option.names, **number, option.help)->check(CLI::Range(1, 1'000'000'000).description(""));
    if (**number > 0) added->capture_default_str();
  } else if (const auto* text = std::get_if<std::string*>(&option.target)) {
    added = app.add_option(option.names, **text, option.help)->capture_default_str();
  } else if (const auto* texts = std::get_if<std::vector<std::string>*>(&option.target)) {
    added = app.add_option(option.names, **texts, option.help);
  } else {
    added =
        app.add_option(option.names)->description(option.help)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    listeners[added] = std::get<Option::Listener>(option.target);
  }
  added->type_name(option.value_name)->required(option.is_required);
}

void check_command_name(const std::string& word) {
  std::vector<std::string> names{"plot"};
  for (const CommandKind& kind : command_kinds()) names.push_back(kind.name);
  if (word.starts_with('-') || std::find(names.begin(), names.end(), lower_case(word)) != names.end()) return;
  refuse(R"(there is no command "{}". {})", printable(word), suggestion(word, names));
}

int dispatch(int argc, char** argv) {
  if (argc > 1) check_command_name(argv[1]);
  if (argc > 1 && same_name(argv[1], "plot")) start_plot({argv + 2, argv + argc});
  CLI::App app("Simulates hybrid MPI+OpenMP schedules on machines that you need not have.", "overlapsim");
  app.set_version_flag("--version", std::string("overlapsim ") + version);
  app.require_subcommand(0, 1)->ignore_case();
  app.get_formatter()->column_width(28);
  app.footer(
      "A SCENARIO says what a program does in one time step, and on which machine. It is a JSON file, or the name\n"
      "of an example that `overlapsim list` shows. Try: overlapsim run gkv-fx10");
  std::map<const CLI::App*, std::unique_ptr<Command>> commands;
  Listeners listeners;
  for (const CommandKind& kind : command_kinds()) {
    CLI::App* parser = app.add_subcommand(kind.name, kind.summary)->footer("Example: overlapsim " + kind.example);
    for (const Option& option : (commands[parser] = kind.make())->options()) add_option(*parser, option, listeners);
    std::vector<std::string>* rest = commands[parser]->words_after_dashes();
    if (rest == nullptr || argc < 2 || !same_name(argv[1], kind.name)) continue;
    char** const dashes = std::find(argv, argv + argc, std::string_view("--"));
    rest->assign(std::min(dashes + 1, argv + argc), argv + argc);
    argc = static_cast<int>(dashes - argv);
  }
  app.add_subcommand("plot", "Draw scaling curves, timelines and more, with matplotlib");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? done : bad_input;
  }
  if (app.get_subcommands().empty()) {
    std::fputs(app.help().c_str(), stderr);
    return bad_input;
  }
  const CLI::App* chosen = app.get_subcommands().front();
  std::map<const CLI::Option*, std::size_t> uses;
  for (const CLI::Option* option : chosen->parse_order()) {
    if (listeners.contains(option)) listeners[option](option->results().at(uses[option]++));
  }
  commands[chosen]->arguments.assign(argv + 1, argv + argc);
  return commands[chosen]->run();
}

int complain(const char* message, Status status) {
  std::fprintf(stderr, "overlapsim: %s\n", message);
  return status;
}

}  // namespace

int run_program(int argc, char** argv) {
  std::signal(SIGXFSZ, SIG_IGN);  // So that a write past a quota fails, and is cleaned up.
  try {
    const int status = dispatch(argc, argv);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
      throw std::system_error(errno, std::generic_category(), "cannot write the result");
    return status;
  } catch (const InputError& error) {
    return complain(error.what(), bad_input);
  } catch (const std::bad_alloc&) {
    return complain("out of memory: simulate fewer ranks, or use a computer with more", failed);
  } catch (const std::exception& error) {
    return complain(error.what(), failed);
  }
}

}  // namespace overlapsim
