// The `goal` schedule: a file in LogGOPSim's format.

#include <fstream>

#include "input/text_file.hpp"
#include "schedules/generator.hpp"
#include "schedules/goal/reader.hpp"

namespace overlapsim {
namespace {

class Goal final : public Generator {
 public:
  void declare(Form& form, Graph& /*graph*/) override { form.text("file", file_, "The GOAL text").required(); }

  void generate(const Form& /*form*/, const JobSize& /*job*/, Schedule& schedule) override {
    std::ifstream stream = open_file(file_);
    read_goal(stream, file_, schedule.graph);
    schedule.stays_linear = true;
  }

 private:
  std::string file_;
};

}  // namespace

std::unique_ptr<Generator> make_goal() { return std::make_unique<Goal>(); }

}  // namespace overlapsim
