#include "scenario/emit.hpp"

#include "report/graph_writers.hpp"
#include "scenario/migration.hpp"
#include "scenario/simulation.hpp"

namespace overlapsim {

Json emit_scenario(const Scenario& scenario) {
  const Simulation simulation = prepare(scenario);
  Json document{{"format", scenario_format}};
  document.update(scenario.document);
  document.erase("schedule");
  if (simulation.platform.network.topology == TopologyKind::torus) {
    document["job"]["shape"] = simulation.placement.allocation.block.extents();
  }
  const Mapping& chosen = simulation.placement.mapping;
  if (simulation.job.mapping.kind == MappingKind::automatic && chosen.kind != MappingKind::linear) {
    Json& mapping = document["job"]["mapping"] = {{"kind", name_of(chosen.kind, mapping_names)}};
    if (!chosen.box.empty()) mapping["box"] = chosen.box;
    if (!chosen.order.empty()) mapping["order"] = chosen.order;
    if (!chosen.tile_order.empty()) mapping["tile_order"] = chosen.tile_order;
  }
  document["schedule"] = graph_schedule(simulation.schedule.graph);
  return document;
}

}  // namespace overlapsim
