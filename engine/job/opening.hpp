#pragma once

#include <filesystem>

#include "cli/options.hpp"
#include "runtime/core/function_ref.hpp"

namespace sinoflow {

/// What opening an input took.
struct Opening {
  /// On the heap afterwards. Unlike the resident size, it is the same each time.
  Bytes held = 0;
  /// A budget in which it succeeds.
  Bytes peak = 0;
};

/// Calls `open`, and refuses the input if that would pass the budget, of which `reserved` is taken.
///
/// No plan can cover this: only opening tells how large a file's tables are, and the libraries allocate as
/// they please. So for that long the kernel is told to refuse the memory.
Opening open_within(const MemoryChoice& max_memory, Bytes reserved, const std::filesystem::path& input,
                    FunctionRef<void()> open);

}  // namespace sinoflow
