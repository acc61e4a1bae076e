#include "kernel/engine.hpp"

#include <algorithm>
#include <array>
#include <csignal>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/NetZone.hpp>

namespace overlapsim {
namespace {

class TimelineModel final : public simgrid::kernel::resource::Model {
 public:
  explicit TimelineModel(Timeline& timeline) : Model("overlapsim"), timeline_(timeline) {}

  double next_occurring_event(double now) override {
    const double date = timeline_.next_date();
    return date < 0 ? -1 : std::max(0.0, date - now);
  }
  void update_actions_state(double now, double /*delta*/) override { timeline_.advance_to(now); }

 private:
  Timeline& timeline_;
};

}  // namespace

Engine::Engine() {
  if (simgrid::s4u::Engine::has_instance()) return;
  // SimGrid reads options from its argv, so it gets one of its own.
  static std::array<std::string, 4> words{"overlapsim", "--log=root.thres:critical", "--cfg=maxmin/precision:1e-10",
                                          "--cfg=debug/clean-atexit:no"};
  static std::array<char*, 5> argv{words[0].data(), words[1].data(), words[2].data(), words[3].data(), nullptr};
  int argc = words.size();
  const auto interrupt_handler = std::signal(SIGINT, SIG_DFL);
  simgrid::s4u::Engine::get_instance(&argc, argv.data());
  // Its handlers would print actors' backtraces, and there are no actors.
  std::signal(SIGINT, interrupt_handler);
  std::signal(SIGSEGV, SIG_DFL);
  simgrid::s4u::create_empty_zone("world")->seal();  // The engine cannot run without one.
}

void Engine::run(Timeline& timeline) {
  static bool has_run = false;
  if (std::exchange(has_run, true)) throw std::logic_error("a process can run only one simulation");
  simgrid::s4u::Engine& engine = *simgrid::s4u::Engine::get_instance();
  engine.add_model(std::make_shared<TimelineModel>(timeline));
  engine.run();
}

}  // namespace overlapsim
