#include "cli/program.hpp"

#include <cstdio>

#include "cli/flags/flags.hpp"
#include "cli/process/this_process.hpp"
#include "kernels/simd/dispatch.hpp"
#include "runtime/core/address.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::cli {
namespace {

void load_plugins(const Invocation& invocation) {
  if (invocation.plugins.empty()) return;
  try {
    if (!invocation.python.load_plugins) {
      throw Error("--plugin needs Python, which this program has not",
                  "Install the package with pip, and use the sinoflow command that comes with it.");
    }
    invocation.python.load_plugins(invocation.plugins);
  } catch (const Error&) {
    if (invocation.command == run_command) withdraw_from_run();
    throw;
  }
}

}  // namespace

int run_program(int count, const char* const* words, const PythonHost& python) {
  limit_heap_growth();
  try {
    for (const char* word : std::span(words, count)) require_no_secret(word);
    std::variant<Invocation, int> parsed = parse_command_line(count, words);
    if (const int* const status = std::get_if<int>(&parsed)) {
      if (*status != 0 && count > 1 && std::string_view(words[1]) == "run") withdraw_from_run();
      return *status;
    }
    auto& invocation = std::get<Invocation>(parsed);
    invocation.python = python;
    load_plugins(invocation);
    const bool is_run = invocation.command == run_command;
    // Refuses a wrong SINOFLOW_ISA before any method can be blamed for it. A run joins its ranks first.
    if (!is_run) active_isa();
    invocation.command(invocation);
    // The other commands print their result, which must not be lost unnoticed.
    if (!is_run && std::fflush(stdout) != 0) throw Error("cannot write to the standard output");
    return 0;
  } catch (const std::exception&) {
    return print_fault(current_fault());
  }
}

}  // namespace sinoflow::cli
