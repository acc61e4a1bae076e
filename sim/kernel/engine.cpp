#include "kernel/engine.hpp"

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <utility>
#include <vector>

#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/NetZone.hpp>
#include <simgrid/version.h>

#include "stock/library.hpp"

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

Engine::Engine() { start_simgrid(); }

void Engine::run(Timeline& timeline) {
  static bool has_run = false;
  if (std::exchange(has_run, true)) throw std::logic_error("a process can run only one simulation");
  simgrid::s4u::Engine& engine = *simgrid::s4u::Engine::get_instance();
  // It cannot run without a zone. SimGrid 4 makes one as soon as it is asked for it.
  [[maybe_unused]] const bool has_zone = engine.get_netzone_root() != nullptr;
#if SIMGRID_VERSION < 40000
  if (!has_zone) simgrid::s4u::create_empty_zone("world")->seal();
#endif
  // Its own models have nothing to do, but to ask each of them at every instant would take a seventh of a run.
  const_cast<std::vector<simgrid::kernel::resource::Model*>&>(engine.get_all_models()).clear();
  engine.add_model(std::make_shared<TimelineModel>(timeline));
  engine.run();
}

}  // namespace overlapsim
