#pragma once

#include "kernels/median/network.hpp"
#include "kernels/sort/tile.hpp"
#include "kernels/stripes/roughness.hpp"

namespace sinoflow::inline kernels {

/// Holds the sliding median of any size up to its width.
inline constexpr std::size_t widest_sliding_network = 256;
using SlidingNetwork = Network<widest_sliding_network>;

/// The medians across sorted columns for one whole tile, rank by rank.
struct SlidingTask {
  static constexpr std::size_t slot_bytes = 256;

  /// `size + tile_columns - 1` of them.
  const float* const* columns;
  std::size_t size;
  std::size_t angles;
  float* medians;
  /// At least `angles` and `tile_columns`.
  std::size_t column_stride;
  const SlidingNetwork* network;
  /// `slot_bytes` for each slot of the network.
  void* scratch;
};

/// How far some neighbouring lines are from the mean over the angles round them.
struct RoughnessTask {
  /// From half a window before the first on.
  const float* lines[roughness_band + roughness_window - 1];
  std::size_t line_count;
  std::size_t columns;
  /// For each column, the sum of the distances.
  float* sums;
};

struct StripeKernels {
  void (*sliding_median)(const SlidingTask& task);
  void (*roughness)(const RoughnessTask& task);
  double (*sum)(const float* values, std::size_t count);

  // These two take a sorted column, with its padding.

  /// True if what ascended before still does, and nothing is NaN.
  bool (*divide)(float* values, std::size_t count, float divisor);
  /// The first rank from `from` on that belongs after the next, or that is beside a NaN. Otherwise `count`.
  std::size_t (*find_disorder)(const float* values, const std::uint32_t* origins, std::size_t from,
                               std::size_t count);
};

}  // namespace sinoflow::inline kernels
