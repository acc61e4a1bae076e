#include <cstdio>

#include "cli/shared_options.hpp"
#include "recording/launch.hpp"
#include "recording/log_reader.hpp"

namespace overlapsim {
namespace {

class Record final : public Command {
 public:
  Options options() override {
    return {{"-o,--output", "FOLDER", "A new folder for the recording", &folder_, true},
            {"--mpicc", "PROGRAM", "The C compiler of the program's MPI; by default the one beside its launcher",
             &compiler_}};
  }

  std::vector<std::string>* words_after_dashes() override { return &command_; }

  /// All that it says goes to standard error, and the status is the program's own.
  Status run() override {
    if (command_.empty()) refuse("give the command after two dashes, as in: record -o run16 -- mpirun -np 16 ./app");
    const int status =
        recorded::record(command_, compiler_.empty() ? recorded::compiler_for(command_) : compiler_, folder_);
    if (status != 0 && std::filesystem::is_empty(folder_)) {
      fmt::print(stderr, "overlapsim: the command failed with status {} before any rank was recorded\n", status);
      return static_cast<Status>(status);
    }
    try {
      const recorded::LogSurvey survey = recorded::survey_logs(folder_);
      fmt::print(
          stderr,
          "overlapsim: recorded {} ranks in {}. To scale the program, import recordings of three sizes together.\n",
          survey.ranks, shell_word(folder_));
      if (!survey.left_out.empty())
        fmt::print(stderr, "overlapsim: these calls cannot be simulated, and are left out: {}\n",
                   recorded::counts_text(survey.left_out));
    } catch (const InputError& error) {
      fmt::print(stderr, "overlapsim: {} cannot be imported: {}\n", folder_, error.what());
    }
    return static_cast<Status>(status);
  }

 private:
  std::string folder_;
  std::string compiler_;
  std::vector<std::string> command_;
};

}  // namespace

std::unique_ptr<Command> make_record() { return std::make_unique<Record>(); }

}  // namespace overlapsim
