#include "runtime/method/line_loops.hpp"

#include <bit>
#include <cmath>
#include <cstdint>

// These loops are so plain that the compiler's own clones serve. Their resolvers would run before a
// sanitizer has started.
#if defined(__x86_64__) && !defined(SINOFLOW_SANITIZED)
#define SINOFLOW_CLONED [[gnu::target_clones("avx512f", "avx2", "default")]]
#else
#define SINOFLOW_CLONED
#endif

namespace sinoflow::inline runtime {
namespace {

SINOFLOW_CLONED void convert_counts(const std::uint16_t* input, float* output, std::size_t count) {
  for (std::size_t x = 0; x < count; ++x) output[x] = input[x];
}

/// Counts the zeros on the way.
SINOFLOW_CLONED bool has_non_finite(const float* values, std::size_t count, ValueCounts& value_counts) {
  // Adding 1 to an exponent of all ones carries into the sign bit.
  std::uint32_t carries = 0;
  std::uint32_t zeros = 0;
  for (std::size_t x = 0; x < count; ++x) {
    const std::uint32_t magnitude = std::bit_cast<std::uint32_t>(values[x]) & 0x7FFFFFFFU;
    carries |= magnitude + 0x00800000U;
    zeros += magnitude == 0 ? 1 : 0;
  }
  value_counts.zeros += zeros;
  return carries >> 31U != 0;
}

}  // namespace

void convert_to_float(const void* input, DType dtype, float* output, std::size_t count) {
  if (dtype == DType::u16) return convert_counts(static_cast<const std::uint16_t*>(input), output, count);
  with_type(dtype, [&]<class T>(T) {
    for (std::size_t x = 0; x < count; ++x) output[x] = static_cast<float>(static_cast<const T*>(input)[x]);
  });
}

bool are_finite(const float* values, std::size_t count) {
  ValueCounts unused;
  return !has_non_finite(values, count, unused);
}

ValueCounts zero_non_finite(float* values, std::size_t count) {
  ValueCounts found;
  if (!has_non_finite(values, count, found)) return found;
  for (std::size_t x = 0; x < count; ++x) {
    if (std::isfinite(values[x])) continue;
    values[x] = 0;
    found.merge({1, 1});
  }
  return found;
}

}  // namespace sinoflow::inline runtime
