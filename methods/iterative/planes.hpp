#pragma once

#include <concepts>

#include "runtime/core/arena.hpp"
#include "runtime/core/geometry.hpp"
#include "runtime/device/host_and_device.hpp"

namespace sinoflow {

/// A stack of images or of sinograms, on the host or on the device. It borrows its memory. Each plane is one
/// slice's, and its lines follow each other without gaps.
template <class T>
struct BasicPlanes {
  T* data = nullptr;
  std::size_t slices = 0;
  std::size_t lines = 0;
  std::size_t columns = 0;
  /// In values. With 0, all slices share one plane.
  std::size_t slice_stride = 0;

  SINOFLOW_HOST_AND_DEVICE T& operator()(std::size_t slice, std::size_t line, std::size_t column) const {
    return data[slice * slice_stride + line * columns + column];
  }

  BasicPlanes slices_in(Range part) const {
    return {data + part.begin * slice_stride, part.size(), lines, columns, slice_stride};
  }

  /// Of sinograms, a subset.
  BasicPlanes lines_in(Range part) const {
    return {data + part.begin * columns, slices, part.size(), columns, slice_stride};
  }

  /// The first plane, as an operand for any slice.
  BasicPlanes<const T> shared() const { return {data, 1, lines, columns, 0}; }

  template <std::same_as<const T> Constant>
  operator BasicPlanes<Constant>() const {
    return {data, slices, lines, columns, slice_stride};
  }
};

using Planes = BasicPlanes<float>;
using ConstPlanes = BasicPlanes<const float>;

struct PlaneShape {
  std::size_t lines = 0;
  std::size_t columns = 0;

  Bytes bytes(std::size_t slices) const { return slices * bytes_for<float>(lines * columns); }

  /// They hold rubbish.
  Planes take(Arena& arena, std::size_t slices) const {
    const std::size_t stride = bytes(1) / sizeof(float);
    return {arena.take<float>(slices * stride).data(), slices, lines, columns, stride};
  }
};

/// A number for each slice, as an operand. It lies where the planes do, so only functors may read it.
struct SliceNumbers {
  double* data = nullptr;

  static Bytes bytes(std::size_t slices) { return bytes_for<double>(slices); }
  static SliceNumbers take(Arena& arena, std::size_t slices) { return {arena.take<double>(slices).data()}; }

  SINOFLOW_HOST_AND_DEVICE double operator()(std::size_t slice, std::size_t /*line*/,
                                             std::size_t /*column*/) const {
    return data[slice];
  }
};

}  // namespace sinoflow
