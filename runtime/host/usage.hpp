#pragma once

#include "runtime/core/bytes.hpp"

namespace sinoflow::inline runtime {

/// This process's resident size, as the kernel counts it. 0 where there is no /proc.
Bytes resident_bytes();

/// The most that it has been since the program started.
Bytes peak_resident_bytes();

/// What the process has mapped, touched or not.
struct MappedBytes {
  Bytes size = 0;
  Bytes peak = 0;
  /// The private and writable part, which `ulimit -d` counts.
  Bytes data = 0;
};

MappedBytes mapped_bytes();

/// What the process has asked to read and to write so far, whether or not the page cache served it.
struct Traffic {
  Bytes read = 0;
  Bytes written = 0;
};

/// Zeros where the kernel does not count it.
Traffic traffic_so_far();

}  // namespace sinoflow::inline runtime
