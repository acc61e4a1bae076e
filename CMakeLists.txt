cmake_minimum_required(VERSION 3.22)
project(overlapsim VERSION 0.1.0 LANGUAGES CXX)

option(OVERLAPSIM_TESTS "Build the tests" OFF)
option(OVERLAPSIM_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# No fused multiply-add, so that every processor gives the same digits.
add_compile_options(-Wall -Wextra -Wpedantic -Wno-missing-field-initializers -ffp-contract=off
                    $<$<BOOL:${OVERLAPSIM_WERROR}>:-Werror>)

include(GNUInstallDirs)
include(cmake/layers.cmake)
include(cmake/simgrid.cmake)
find_package(Boost 1.74 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)

find_package(muparser REQUIRED)

add_layer(base sim/base PUBLIC fmt::fmt Boost::headers)
add_layer(input sim/input PUBLIC base nlohmann_json::nlohmann_json PRIVATE muparser::muparser)
add_layer(graph sim/graph PUBLIC base)
add_layer(machine sim/machine PUBLIC input)
add_layer(kernel sim/kernel PUBLIC base PRIVATE SimGrid::SimGrid)
add_layer(replay sim/replay PUBLIC graph machine PRIVATE kernel)
add_layer(schedules schedules PUBLIC graph input)
