add_executable(overlapsim_fuzz target.cpp parsers.cpp)
target_link_libraries(overlapsim_fuzz PRIVATE calibration)
target_link_options(overlapsim_fuzz PRIVATE -fsanitize=fuzzer)
