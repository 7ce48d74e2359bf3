#pragma once

#include <cstdint>

#include "kernels/median/selection.cuh"
#include "runtime/core/arena.hpp"

namespace sinoflow::inline kernels {

/// Columns of values on the device, one after the other, with the place that each value came from.
struct Columns {
  float* values;
  std::uint32_t* origins;
  std::size_t length;
  std::size_t count;
};

/// What decides between equal values.
enum class Ties : std::uint8_t {
  /// The sort is stable, and fills the origins in.
  by_place,
  /// The columns have been sorted before, and their values changed since to ones that are `canonical`.
  by_origin,
};

/// One zero and one NaN for all, as the host's sort has them.
__device__ __forceinline__ float canonical(float value) {
  return value != value ? __int_as_float(0x7FC00000) : value + 0.0F;
}

__device__ __forceinline__ std::uint32_t to_sort_key(float value) {
  return static_cast<std::uint32_t>(to_key(canonical(value))) ^ 0x80000000U;
}

__device__ __forceinline__ float from_sort_key(std::uint32_t key) {
  return from_key<float>(static_cast<int>(key ^ 0x80000000U));
}

Bytes sort_scratch_bytes(std::size_t length, std::size_t count);

/// Each in ascending order, with NaN last. Where there are `changed` flags, a column without one is known to
/// be in order.
void sort_columns(const Columns& columns, Ties ties, Arena scratch, Stream& stream,
                  const bool* changed = nullptr);

// The same for columns that are too long for a block's shared memory.
Bytes long_sort_scratch_bytes(std::size_t length, std::size_t count);
void sort_long_columns(const Columns& columns, Ties ties, Arena scratch, Stream& stream);

}  // namespace sinoflow::inline kernels
