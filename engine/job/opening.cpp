#include "engine/job/opening.hpp"

#include <fmt/format.h>
#include <malloc.h>

#include <algorithm>

#include "formats/objects/remote_store.hpp"
#include "runtime/core/address.hpp"
#include "runtime/core/error.hpp"
#include "runtime/core/io_pool.hpp"
#include "runtime/distributed/launch.hpp"
#include "runtime/host/limits.hpp"
#include "runtime/host/sizes.hpp"
#include "runtime/host/usage.hpp"

namespace sinoflow::engine {
namespace {

/// The libraries' code that opening brings into memory.
constexpr Bytes code_while_opening = 4_MiB;
/// Enough for a usual scan, so that a budget in which nothing can run is refused with the least that will do.
constexpr Bytes least_room = 8_MiB;

/// The limit counts their whole stacks.
constexpr Bytes room_for_threads = 128_MiB;

/// For the many files of a TIFF series or a Zarr store.
IoLimits opening_limits() { return {.waiting = requests_within_ulimit(IoLimits::most_waiting / 2)}; }

Bytes heap_in_use() {
#if __GLIBC_PREREQ(2, 33)
  const auto heap = mallinfo2();
#else
  const auto heap = mallinfo();
#endif
  return static_cast<Bytes>(heap.uordblks) + static_cast<Bytes>(heap.hblkhd);
}

}  // namespace

Opening open_within(const MemoryChoice& max_memory, ProcessOwner* owner, Bytes reserved,
                    const std::filesystem::path& input, FunctionRef<void()> open) {
  if (owner == nullptr) {
    const Opening unmeasured{.baseline = resident_bytes()};
    const IoPool pool(input.empty() ? IoLimits{} : opening_limits());
    open();
    return unmeasured;
  }
  if (is_address(input))
    const RemoteStore checked(input);  // It loads libraries, which the limit below would refuse.
  const bool is_given = max_memory.kind == MemoryChoice::Kind::given;
  const MemoryLimit limit = is_given ? MemoryLimit{max_memory.bytes, "--max-memory"} : available_memory();
  const Bytes started = resident_bytes() + code_while_opening;
  const Bytes room = std::max(limit.bytes - std::min(limit.bytes, started + reserved), least_room);
  const MappedBytes before = mapped_bytes();
  const Bytes heap = heap_in_use();
  const Error refusal(
      fmt::format("opening {} needs more than the budget of {}, which comes from {}", input.string(),
                  format_size(limit.bytes), limit.origin),
      is_given
          ? "Give more. With '--max-memory least' it takes no more than it needs, and says how much that is."
          : "Run it where there is more memory.");
  const IoPool pool(room >= room_for_threads ? opening_limits() : IoLimits{});
  owner->limit_memory(room, refusal, open);
  // The limit counts what is mapped, touched or not. Threads map much that it does not count.
  const Bytes peak = mapped_bytes().peak;
  const Bytes growth =
      resident_from_starting_mpi() > 0 || http::memory_allowance() > 0 || pool.has_started_threads()
          ? peak_resident_bytes() - std::min(peak_resident_bytes(), started)
      : peak > before.peak ? peak - before.size
                           : 0;
  // The resident size at the start varies a little.
  constexpr Bytes slack = 1_MiB;
  return {.held = heap_in_use() - std::min(heap, heap_in_use()),
          .peak = std::min(round_up(started + growth + slack, 1_MiB), started + room)};
}

}  // namespace sinoflow::engine
