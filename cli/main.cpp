#include <cstdio>

#include "cli/flags/flags.hpp"
#include "cli/process/this_process.hpp"
#include "kernels/simd/dispatch.hpp"
#include "runtime/core/error.hpp"

int main(int count, char** words) {
  using namespace sinoflow::cli;
  limit_heap_growth();
  try {
    const std::variant<Invocation, int> parsed = parse_command_line(count, words);
    if (const int* const status = std::get_if<int>(&parsed)) {
      if (*status != 0 && count > 1 && std::string_view(words[1]) == "run") withdraw_from_run();
      return *status;
    }
    const auto& invocation = std::get<Invocation>(parsed);
    const bool is_run = invocation.command == run_command;
    // Refuses a wrong SINOFLOW_ISA before any method can be blamed for it. A run joins its ranks first.
    if (!is_run) sinoflow::active_isa();
    invocation.command(invocation);
    // The other commands print their result, which must not be lost unnoticed.
    if (!is_run && std::fflush(stdout) != 0) throw sinoflow::Error("cannot write to the standard output");
    return 0;
  } catch (const std::exception&) {
    return print_fault(current_fault());
  }
}
