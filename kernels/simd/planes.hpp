#pragma once

#include <concepts>

#include "runtime/core/arena.hpp"
#include "runtime/core/block.hpp"
#include "runtime/device/host_and_device.hpp"

namespace sinoflow::inline kernels {

/// A stack of images or of sinograms, a plane for each slice, on the host or on the device. It borrows its
/// memory.
template <class T>
struct BasicPlanes {
  T* data = nullptr;
  std::size_t slices = 0;
  std::size_t lines = 0;
  std::size_t columns = 0;
  /// In values. With 0, all slices share one plane.
  std::size_t slice_stride = 0;
  std::size_t line_stride = columns;

  SINOFLOW_HOST_AND_DEVICE T* line(std::size_t slice, std::size_t index) const {
    return data + slice * slice_stride + index * line_stride;
  }

  SINOFLOW_HOST_AND_DEVICE T& operator()(std::size_t slice, std::size_t index, std::size_t column) const {
    return data[slice * slice_stride + index * line_stride + column];
  }

  BasicPlanes slices_in(Range part) const {
    return {line(part.begin, 0), part.size(), lines, columns, slice_stride, line_stride};
  }

  BasicPlanes lines_in(Range part) const {
    return {line(0, part.begin), slices, part.size(), columns, slice_stride, line_stride};
  }

  BasicPlanes columns_in(Range part) const {
    return {data + part.begin, slices, lines, part.size(), slice_stride, line_stride};
  }

  /// The first plane, as an operand for any slice.
  BasicPlanes<const T> shared() const { return {data, 1, lines, columns, 0, line_stride}; }

  template <std::same_as<const T> Constant>
  operator BasicPlanes<Constant>() const {
    return {data, slices, lines, columns, slice_stride, line_stride};
  }
};

using Planes = BasicPlanes<float>;
using ConstPlanes = BasicPlanes<const float>;

/// The planes of a view of sinograms or slices.
template <class T>
BasicPlanes<T> planes_of(const View<T>& view) {
  return {view.data, view.rows.size(), view.angles.size(), view.columns, view.row_stride, view.angle_stride};
}

/// The slices of a block, counted from its first.
template <class T, class Byte>
auto planes_of(const BasicBlock<Byte>& block) {
  auto* values = block.template view<T>().data;
  return BasicPlanes<std::remove_pointer_t<decltype(values)>>{values, block.slices.size(), block.lines,
                                                              block.columns, block.slice_stride / sizeof(T)};
}

template <class T>
View<T> view_of(const BasicPlanes<T>& planes) {
  return {planes.data,    {0, planes.lines},  {0, planes.slices},
          planes.columns, planes.line_stride, planes.slice_stride};
}

/// A stride of an odd number of cache lines for so many floats. Lines that far apart spread over all sets of
/// the cache.
constexpr std::size_t spread_stride(std::size_t floats) {
  constexpr std::size_t per_line = cache_line / sizeof(float);
  return (divide_up(floats, per_line) | 1U) * per_line;
}

/// Of planes whose lines follow each other without gaps.
struct PlaneShape {
  std::size_t lines = 0;
  std::size_t columns = 0;

  Bytes bytes(std::size_t slices) const { return slices * bytes_for<float>(lines * columns); }

  /// They are uninitialised.
  Planes take(Arena& arena, std::size_t slices) const {
    const std::size_t stride = bytes(1) / sizeof(float);
    return {arena.take<float>(slices * stride).data(), slices, lines, columns, stride};
  }

  /// The same, as a block of the sinograms or slices `rows`.
  Block take(Arena& arena, Range rows) const { return block_at(take(arena, rows.size()).data, rows); }
  Block block_at(float* data, Range rows) const {
    return {
        reinterpret_cast<std::byte*>(data), DType::f32, Pattern::sinogram, rows, lines, columns, bytes(1)};
  }
};

}  // namespace sinoflow::inline kernels
