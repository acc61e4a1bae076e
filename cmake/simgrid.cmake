# Finds SimGrid.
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
  message(FATAL_ERROR "SimGrid ${SimGrid_VERSION} in ${SimGrid_INCLUDE_DIR} is not supported: overlapsim is "
                      "tested on 3.32 alone. ${simgrid_mend}")
endif()

add_library(SimGrid::SimGrid UNKNOWN IMPORTED)
set_target_properties(SimGrid::SimGrid PROPERTIES IMPORTED_LOCATION ${SimGrid_LIBRARY}
                                                  INTERFACE_INCLUDE_DIRECTORIES ${SimGrid_INCLUDE_DIR})
