// The kernels work on a few slices at once, which then share the work of finding places and weights. Each
// slice's arithmetic is the same in a group of any depth.
#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "kernels/projectors/slice_geometry.hpp"
#include "runtime/device/cuda/launch.cuh"

namespace sinoflow::inline kernels {

inline constexpr std::size_t deepest_group = 4;

/// For a group of up to `slices`: 1, 2 or 4.
inline std::size_t group_depth(std::size_t slices) { return std::bit_ceil(std::min(slices, deepest_group)); }

/// Calls `action` with the depth for `slices`, as a std::integral_constant.
template <class Action>
void with_depth(std::size_t slices, const Action& action) {
  switch (group_depth(slices)) {
    case 1: return action(std::integral_constant<unsigned, 1>());
    case 2: return action(std::integral_constant<unsigned, 2>());
    default: return action(std::integral_constant<unsigned, deepest_group>());
  }
}

/// Calls `action` with the input and the output of each group.
template <class Action>
void for_each_group(const ConstBlock& input, const Block& output, std::size_t size, const Action& action) {
  for (std::size_t first = output.slices.begin; first < output.slices.end; first += size) {
    const Range group = output.slices.piece(first, size);
    action(input.part(group).view<float>(), output.part(group).view<float>());
  }
}

/// A value of each slice, aligned for the widest loads and stores.
template <class T, unsigned depth>
struct alignas(std::min<std::size_t>(16, sizeof(T) * depth)) Stack {
  T of[depth];
};

/// The stride between slices of `count` values that cuFFT works on. It sees all of them aligned alike, so
/// that it has no cause to treat them differently.
inline std::size_t plane_stride(std::size_t count) { return round_up(count, 256 / sizeof(float2)); }

/// What the mask leaves of a row of a slice.
struct alignas(8) KeptColumns {
  unsigned begin;
  unsigned end;

  __device__ bool contains(unsigned column) const { return begin <= column && column < end; }
};

inline std::vector<KeptColumns> mask_table(const SliceGeometry& geometry) {
  std::vector<KeptColumns> table(geometry.rows);
  for (std::size_t row = 0; row < table.size(); ++row) {
    const Range kept = geometry.kept_columns(row);
    table[row] = {static_cast<unsigned>(kept.begin), static_cast<unsigned>(kept.end)};
  }
  return table;
}

}  // namespace sinoflow::inline kernels
