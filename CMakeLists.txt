cmake_minimum_required(VERSION 3.22)
project(overlapsim VERSION 0.2.0 LANGUAGES CXX)

option(OVERLAPSIM_TESTS "Build the tests" OFF)
option(OVERLAPSIM_SANITIZE "Check memory and undefined behaviour as the program runs" OFF)
option(OVERLAPSIM_FUZZ "Build the libFuzzer targets; needs Clang and OVERLAPSIM_SANITIZE" OFF)
option(OVERLAPSIM_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Most of a file's build time goes to the libraries' templates, so each layer is compiled as one unit, and no layer
# waits for another to link. -DCMAKE_UNITY_BUILD=OFF compiles file by file, as some editors need.
option(CMAKE_UNITY_BUILD "Compile each layer as one unit" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)
# No fused multiply-add, so that every processor gives the same digits.
add_compile_options(-Wall -Wextra -Wpedantic -Wno-missing-field-initializers -ffp-contract=off
                    $<$<BOOL:${OVERLAPSIM_WERROR}>:-Werror>)

include(cmake/bundle.cmake)
include(cmake/layers.cmake)
include(cmake/simgrid.cmake)
if(OVERLAPSIM_SANITIZE)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  add_compile_options(${sanitizers} -O1 -g1 -D_GLIBCXX_ASSERTIONS $<$<BOOL:${OVERLAPSIM_FUZZ}>:-fsanitize=fuzzer-no-link>)
  add_link_options(${sanitizers})
endif()

find_package(Boost 1.74 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)

find_package(muparser REQUIRED)
find_package(pugixml REQUIRED)
find_package(tsl-robin-map REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(CLI11 REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_library(OTF2_LIBRARY NAMES open-trace-format2 otf2 REQUIRED)

add_layer(base sim/base PUBLIC fmt::fmt Boost::headers)
add_layer(bundle sim/bundle PUBLIC base)
add_layer(input sim/input PUBLIC base nlohmann_json::nlohmann_json PRIVATE muparser::muparser ${CSV_LIBRARY})
add_layer(graph sim/graph PUBLIC base)
add_layer(process sim/process PUBLIC input)
add_layer(stock sim/stock PUBLIC input PRIVATE process SimGrid::SimGrid)
add_layer(machine sim/machine PUBLIC graph input stock PRIVATE pugixml::pugixml)
add_layer(kernel sim/kernel PUBLIC base PRIVATE stock SimGrid::SimGrid)
add_layer(collectives sim/collectives PUBLIC machine)
add_layer(replay sim/replay PUBLIC collectives PRIVATE kernel tsl::robin_map)
add_layer(schedules schedules PUBLIC graph input)
add_layer(report sim/report PUBLIC replay bundle PRIVATE ${CSV_LIBRARY})
add_layer(listing sim/listing PUBLIC replay PRIVATE bundle)
add_layer(smpi sim/smpi PUBLIC listing PRIVATE SimGrid::SimGrid)
add_layer(scenario sim/scenario PUBLIC listing report schedules process PRIVATE smpi)
add_layer(study sim/study PUBLIC scenario)
add_layer(calibration sim/calibration PUBLIC scenario PRIVATE Eigen3::Eigen)
add_layer(validation sim/validation PUBLIC calibration)
add_layer(recording sim/recording PUBLIC graph process PRIVATE bundle ${OTF2_LIBRARY})
add_layer(inference sim/inference PUBLIC recording scenario PRIVATE Eigen3::Eigen)
add_layer(cli sim/cli PUBLIC study validation inference PRIVATE CLI11::CLI11)

bundle_files(${PROJECT_BINARY_DIR}/bundled_files.cpp platforms/*.json libraries/*.json examples/*.json validation/*.json
             sim/report/page/* recorder/* programs/*)
target_sources(bundle PRIVATE ${PROJECT_BINARY_DIR}/bundled_files.cpp)

# These layers are never hot, and they build in half the time this way.
foreach(layer report listing smpi process stock scenario study calibration validation recording inference cli)
  target_compile_options(${layer} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()

# These are long chains of small functions, of which GCC would inline too few.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_BUILD_TYPE STREQUAL Release AND NOT OVERLAPSIM_SANITIZE)
  set(inlining --param=inline-unit-growth=200 --param=max-inline-insns-auto=80 --param=large-function-growth=400)
  target_compile_options(replay PRIVATE -O3 ${inlining})
  target_compile_options(kernel PRIVATE ${inlining})
endif()

add_executable(overlapsim sim/main.cpp)
target_link_libraries(overlapsim PRIVATE cli)

file(CREATE_LINK ${PROJECT_SOURCE_DIR}/plots ${PROJECT_BINARY_DIR}/python SYMBOLIC)
include(cmake/install.cmake)

if(OVERLAPSIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(OVERLAPSIM_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
