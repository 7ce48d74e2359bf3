#include "cli/process_resources.hpp"

#include <algorithm>

#include "runtime/host/limits.hpp"
#include "runtime/host/usage.hpp"

namespace sinoflow {
namespace {

/// The program with Debian's libraries, at the end of a run. It is fixed so that plans are the same each
/// time. A sanitized build starts at about 140 MiB, and could otherwise fall on either side of a step.
#ifdef SINOFLOW_SANITIZED
constexpr Bytes usual_allowance = 192_MiB;
#else
constexpr Bytes usual_allowance = 32_MiB;
#endif
/// What a run adds to a started program: code that is paged in, threads, and small allocations. Debian's
/// build starts at 19 MiB, which must stay well clear of the first step.
constexpr Bytes growth_while_running = 8_MiB;
/// What is measured is rounded up to this, so that it seldom differs from run to run.
constexpr Bytes allowance_step = 16_MiB;

}  // namespace

Bytes library_allowance(Bytes counted) {
  const Bytes started = resident_bytes();
  return std::max(usual_allowance,
                  round_up(started - std::min(started, counted) + growth_while_running, allowance_step));
}

Bytes allowance_with_mpi(Bytes allowance, std::size_t ranks) {
  constexpr Bytes to_start = 16_MiB;
  constexpr Bytes while_running = 4_MiB;
  // Mostly memory that is shared with the others of a node, of which there are seldom more than this.
  constexpr Bytes for_each_rank = 256_KiB;
  constexpr std::size_t most_ranks_on_node = 256;
  return std::max(allowance, usual_allowance + to_start) + while_running +
         for_each_rank * std::min(ranks, most_ranks_on_node);
}

Resources process_resources(const MemoryChoice& max_memory, std::optional<std::size_t> threads,
                            Bytes counted) {
  Resources resources{.threads = threads ? *threads : usable_cores(),
                      .library_allowance = library_allowance(counted),
                      .opening_peak = round_up(peak_resident_bytes(), allowance_step)};
  if (max_memory.kind == MemoryChoice::Kind::given) resources.max_memory = max_memory.bytes;
  if (max_memory.kind == MemoryChoice::Kind::available) {
    const MemoryLimit limit = available_memory();
    resources.max_memory = limit.bytes;
    resources.memory_origin = "the budget, which comes from " + limit.origin + ", is";
  }
  return resources;
}

}  // namespace sinoflow
