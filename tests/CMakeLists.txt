find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB test_sources CONFIGURE_DEPENDS *.cpp)
add_executable(overlapsim_tests ${test_sources})
target_link_libraries(overlapsim_tests PRIVATE study calibration inference kernel SimGrid::SimGrid GTest::gmock_main)
target_compile_definitions(overlapsim_tests PRIVATE FUZZ_FINDS="${CMAKE_CURRENT_SOURCE_DIR}/fuzz/finds")
target_sources(overlapsim_tests PRIVATE fuzz/parsers.cpp)
target_compile_options(overlapsim_tests PRIVATE -O0)
set_source_files_properties(max_flow.cpp PROPERTIES COMPILE_OPTIONS -O2 SKIP_UNITY_BUILD_INCLUSION ON)
gtest_discover_tests(overlapsim_tests DISCOVERY_MODE PRE_TEST)

# The commands, the Python package and the docs are tested from outside, a CTest test for each file.
set(OVERLAPSIM_TEST_PYTHON ${PROJECT_BINARY_DIR}/venv/bin/python CACHE FILEPATH "A Python with tests/requirements.txt")
file(GLOB python_tests CONFIGURE_DEPENDS python/test_*.py)
foreach(file IN LISTS python_tests)
  get_filename_component(name ${file} NAME_WE)
  add_test(NAME python.${name} COMMAND ${OVERLAPSIM_TEST_PYTHON} -m pytest -q -p no:cacheprovider ${file}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(python.${name} PROPERTIES
                       ENVIRONMENT "OVERLAPSIM_PROGRAM=$<TARGET_FILE:overlapsim>;OVERLAPSIM_SANITIZE=${OVERLAPSIM_SANITIZE}")
endforeach()
