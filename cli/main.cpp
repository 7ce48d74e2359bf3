#include "cli/program.hpp"

int main(int count, char** words) { return sinoflow::cli::run_program(count, words); }
