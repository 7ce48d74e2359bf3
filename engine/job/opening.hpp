#pragma once

#include <filesystem>

#include "engine/job/request.hpp"
#include "runtime/core/function_ref.hpp"

namespace sinoflow::engine {

/// What opening an input took.
struct Opening {
  /// On the heap afterwards. Unlike the resident size, it is the same each time.
  Bytes held = 0;
  /// A budget in which it succeeds.
  Bytes peak = 0;
  /// In a process that the job shares, what was resident before. The two above are then 0: other threads
  /// allocate too, so the size of the process says nothing about the job.
  std::optional<Bytes> baseline;
  /// What a survey has added to the resident size: code and threads, which a run needs anyway.
  Bytes growth_since = 0;
};

/// Calls `open`, and refuses the input if that would pass the budget, of which `reserved` is taken.
///
/// No plan can cover this: only opening tells how large a file's tables are, and the libraries allocate as
/// they please. So for that long the `owner` of the process, if any, has the kernel refuse the memory.
Opening open_within(const MemoryChoice& max_memory, ProcessOwner* owner, Bytes reserved,
                    const std::filesystem::path& input, FunctionRef<void()> open);

}  // namespace sinoflow::engine
