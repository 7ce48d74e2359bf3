#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "runtime/device/host_and_device.hpp"

namespace sinoflow::inline runtime {

/// The values of a volume that hint at a fault. The counts are of the type that a device's atomics take.
struct ValueCounts {
  unsigned long long non_finite = 0;
  /// Once the others have been made 0.
  unsigned long long zeros = 0;

  SINOFLOW_HOST_AND_DEVICE void merge(const ValueCounts& other) {
    non_finite += other.non_finite;
    zeros += other.zeros;
  }

  /// A line for what was repaired, and one if half or more of all `values` are 0.
  std::vector<std::string> warnings(std::size_t values) const;
};

}  // namespace sinoflow::inline runtime
