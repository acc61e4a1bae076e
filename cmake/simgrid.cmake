# Finds SimGrid, and checks that it exports the solver calls declared in sim/kernel/lmm_api.hpp.
set(simgrid_mend "On Debian 12: apt install libsimgrid-dev. For a build of your own, set CMAKE_PREFIX_PATH.")
find_path(SimGrid_INCLUDE_DIR simgrid/version.h)
find_library(SimGrid_LIBRARY simgrid)
if(NOT SimGrid_INCLUDE_DIR OR NOT SimGrid_LIBRARY)
  message(FATAL_ERROR "SimGrid 3.32 was not found. ${simgrid_mend}")
endif()

file(READ ${SimGrid_INCLUDE_DIR}/simgrid/version.h simgrid_header)
string(REGEX MATCH "SIMGRID_VERSION_MAJOR +([0-9]+).*SIMGRID_VERSION_MINOR +([0-9]+)" _ "${simgrid_header}")
set(SimGrid_VERSION ${CMAKE_MATCH_1}.${CMAKE_MATCH_2})
if(NOT SimGrid_VERSION VERSION_EQUAL 3.32)
  message(FATAL_ERROR "SimGrid ${SimGrid_VERSION} in ${SimGrid_INCLUDE_DIR} is not supported: overlapsim drives its "
                      "solver through calls that are tested on 3.32 alone. ${simgrid_mend}")
endif()

add_library(SimGrid::SimGrid UNKNOWN IMPORTED)
set_target_properties(SimGrid::SimGrid PROPERTIES IMPORTED_LOCATION ${SimGrid_LIBRARY}
                                                  INTERFACE_INCLUDE_DIRECTORIES ${SimGrid_INCLUDE_DIR})

include(CheckCXXSourceCompiles)
set(CMAKE_REQUIRED_INCLUDES ${PROJECT_SOURCE_DIR}/sim)
set(CMAKE_REQUIRED_LIBRARIES SimGrid::SimGrid)
check_cxx_source_compiles([[
  #include "kernel/lmm_api.hpp"
  int main() {
    auto* system = simgrid::kernel::lmm::System::build("maxmin", false);
    auto* constraint = system->constraint_new(nullptr, 1);
    auto* variable = system->variable_new(nullptr, 1, 1, 1);
    system->update_constraint_bound(constraint, 2);
    system->expand(constraint, variable, 1, false);
    system->solve();
    system->variable_free(variable);
  }]] SimGrid_EXPORTS_SOLVER)
unset(CMAKE_REQUIRED_INCLUDES)
unset(CMAKE_REQUIRED_LIBRARIES)
if(NOT SimGrid_EXPORTS_SOLVER)
  message(FATAL_ERROR "${SimGrid_LIBRARY} does not export SimGrid's max-min solver. ${simgrid_mend}")
endif()
