#include "engine/job/process_resources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "engine/job/thumbnail_plan.hpp"
#include "formats/objects/http.hpp"
#include "runtime/core/stopwatch.hpp"
#include "runtime/distributed/launch.hpp"
#include "runtime/host/limits.hpp"
#include "runtime/host/sizes.hpp"
#include "runtime/host/usage.hpp"

namespace sinoflow::engine {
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

Bytes mpi_allowance(std::size_t processes) {
  constexpr Bytes while_running = 4_MiB;
  // Mostly memory that is shared with the others of a node, of which there are seldom more than this.
  constexpr Bytes for_each_rank = 256_KiB;
  constexpr std::size_t most_ranks_on_node = 256;
  return std::max(allowance_step, round_up(resident_from_starting_mpi(), allowance_step)) + while_running +
         for_each_rank * std::min(processes, most_ranks_on_node);
}

/// What the machine gives a job that shares its process.
struct SharedProcess {
  std::size_t cores;
  std::size_t requests;
  MemoryLimit growth;
};

/// Finding out takes longer than a method on a small array, so calls in quick succession share an answer.
SharedProcess shared_process() {
  constexpr double valid_seconds = 0.02;
  static std::mutex mutex;
  static std::optional<SharedProcess> last;
  static Stopwatch age;
  const std::scoped_lock lock(mutex);
  if (!last || age.seconds() > valid_seconds) {
    last = {threads_within_ulimit(usable_cores()), requests_within_ulimit(IoLimits::most_waiting),
            memory_for_growth()};
    age = {};
  }
  return *last;
}

}  // namespace

Bytes library_allowance(const Opening& opening, Bytes counted) {
  if (opening.baseline) return usual_allowance;
  // What opening holds is left out of the resident size, which would otherwise be near a step for some scans.
  constexpr Bytes held_by_usual_opening = 2_MiB;
  const Bytes uncounted = opening.held - std::min(opening.held, counted + held_by_usual_opening);
  const Bytes started = resident_bytes();
  const Bytes program = started - std::min(started, counted + uncounted + opening.growth_since);
  return std::max(usual_allowance, round_up(program + growth_while_running, allowance_step)) +
         round_up(uncounted, 1_MiB);
}

MemoryLimit memory_available_to(const Opening& opening) {
  return opening.baseline ? shared_process().growth : available_memory();
}

void take_as_budget(const MemoryLimit& limit, Resources& resources) {
  resources.max_memory = limit.bytes;
  resources.memory_origin = "the budget, which comes from " + limit.origin + ", is";
}

Resources process_resources(const MemoryChoice& max_memory, std::optional<std::size_t> threads,
                            const Opening& opening, Bytes counted, std::size_t processes) {
  // The program is measured without MPI, so that `plan`, which does not start that, finds what a run does.
  const Bytes started_mpi = processes > 1 ? resident_from_starting_mpi() : 0;
  const Bytes for_mpi = processes > 1 ? mpi_allowance(processes) : 0;
  const std::optional<SharedProcess> shared =
      opening.baseline ? std::optional(shared_process()) : std::nullopt;
  Resources resources{
      .threads = shared && threads.value_or(0) <= shared->cores
                     ? threads.value_or(shared->cores)
                     : threads_within_ulimit(threads ? *threads : usable_cores()),
      .waiting_requests = shared ? shared->requests : requests_within_ulimit(IoLimits::most_waiting),

      .library_allowance = library_allowance({.held = opening.held + started_mpi,
                                              .baseline = opening.baseline,
                                              .growth_since = opening.growth_since},
                                             counted + started_mpi) +
                           for_mpi + http::memory_allowance(),
      .opening_peak = opening.peak - std::min(opening.peak, started_mpi) + for_mpi,
      .observer = {"the report's pictures", thumbnail_bytes}};
  if (max_memory.kind == MemoryChoice::Kind::given) resources.max_memory = max_memory.bytes;
  if (max_memory.kind == MemoryChoice::Kind::available)
    take_as_budget(memory_available_to(opening), resources);
  return resources;
}

Resources fit_threads(Resources resources, FunctionRef<Bytes(std::size_t)> leased) {
  const auto allowance = [&](std::size_t threads) {
    return resources.library_allowance + threads * allowance_per_worker + IoLimits{threads}.thread_bytes();
  };
  const Bytes budget = resources.max_memory.value_or(0);
  const auto needed = [&] { return allowance(resources.threads) + leased(resources.threads); };
  while (resources.threads > 1 && needed() > budget) --resources.threads;
  // A request is of no use without memory to fill.
  resources.waiting_requests = std::min(
      resources.waiting_requests, (budget - std::min(budget, needed())) / IoLimits::staging_per_request);
  resources.library_allowance =
      allowance(resources.threads) + resources.waiting_requests * IoLimits::bytes_per_thread;
  return resources;
}

Bytes leasable_bytes(const Resources& resources, Bytes least_leased, const std::string& job,
                     const std::string& advice) {
  const Bytes least = std::max(resources.opening_peak, resources.library_allowance + least_leased);
  const Bytes budget = resources.max_memory.value_or(least);
  if (budget < least) {
    throw Error(fmt::format("{} needs {}, but {} {}", job, format_size_above(least, budget),
                            resources.memory_origin, format_size(budget)),
                fmt::format("The least that will do is --max-memory {}.{}{}", size_as_flag(least),
                            advice.empty() ? "" : " ", advice));
  }
  return budget - resources.library_allowance;
}

}  // namespace sinoflow::engine
