#include "cli/command.hpp"

int main(int argc, char** argv) { return overlapsim::run_program(argc, argv); }
