#include <malloc.h>

#include <cstdio>
#include <filesystem>

#include "cli/commands.hpp"
#include "cli/fault.hpp"
#include "cli/flags/command_line.hpp"
#include "kernels/simd/dispatch.hpp"
#include "runtime/core/error.hpp"
#include "runtime/distributed/communicator.hpp"
#include "runtime/distributed/launch.hpp"
#include "runtime/host/limits.hpp"

namespace sinoflow {
namespace {

/// Left alone, glibc raises the threshold, so that each thread's heap keeps what was freed; and it reserves
/// 64 MiB of addresses for each of up to eight heaps a core.
void restrain_the_heap() {
#ifdef M_MMAP_THRESHOLD
  mallopt(M_MMAP_THRESHOLD, 128_KiB);
  mallopt(M_ARENA_MAX, ulimit_memory() ? 1 : 4);
#endif
}

void carry_out(const Invocation& invocation, std::optional<Communicator>& communicator) {
  // Refuses a wrong SINOFLOW_ISA before any method can be blamed for it. A run joins its ranks first.
  if (invocation.command != Command::run) active_isa();
  switch (invocation.command) {
    case Command::run: return run_command(invocation.job, communicator.emplace(join_other_ranks()));
    case Command::plan:
      return plan_command(invocation.job, invocation.processes, invocation.json, invocation.script);
    case Command::batch: return batch_command(invocation.batch, invocation.job);
    case Command::check: return check_command(invocation.job);
    case Command::memory_check: return memory_check_command(invocation.job, invocation.processes);
    case Command::methods: return methods_command(invocation.name, invocation.catalogue_format);
    case Command::pipelines: return pipelines_command(invocation.name);
    case Command::phantom: return phantom_command(invocation.job.scan, invocation.phantom);
    case Command::inspect: return inspect_command(invocation.job.scan, invocation.json);
    case Command::preview: return preview_command(invocation.job, invocation.look);
    case Command::centre: return centre_command(invocation.job, invocation.look, invocation.json);
    case Command::convert: return convert_command(invocation.convert);
    case Command::moments: return moments_command(invocation.moments);
  }
}

}  // namespace
}  // namespace sinoflow

int main(int count, char** words) {
  using namespace sinoflow;
  restrain_the_heap();
  // It outlives the last message: a launcher kills all ranks once one has ended.
  std::optional<Communicator> communicator;
  try {
    const std::variant<Invocation, int> parsed = parse_command_line(count, words);
    if (const int* const status = std::get_if<int>(&parsed)) {
      if (*status != 0 && count > 1 && std::string_view(words[1]) == "run")
        withdraw_from_run(communicator.emplace(join_other_ranks()), *status);
      return *status;
    }
    const auto& invocation = std::get<Invocation>(parsed);
    carry_out(invocation, communicator);
    // The other commands print their result, which must not be lost unnoticed.
    if (invocation.command != Command::run && std::fflush(stdout) != 0)
      throw Error("cannot write to the standard output");
    return 0;
  } catch (const std::exception&) {
    return announce(current_fault());
  }
}
