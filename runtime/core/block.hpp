#pragma once

#include <concepts>
#include <span>

#include "runtime/core/view.hpp"
#include "runtime/core/volume.hpp"

namespace sinoflow::inline runtime {

/// A run of whole slices with their place in the volume. It borrows its memory, which a `Buffer` owns.
template <class Byte>
struct BasicBlock {
  Byte* data = nullptr;
  DType dtype = DType::f32;
  Pattern pattern = Pattern::projection;
  Range slices;
  std::size_t lines = 0;
  std::size_t columns = 0;
  Bytes slice_stride = 0;

  /// Lays `slices` of `volume` out at `memory`, which must hold as many times `Volume::slice_stride`.
  static BasicBlock at(Byte* memory, const Volume& volume, Pattern pattern, Range slices) {
    return {memory,
            volume.dtype,
            pattern,
            slices,
            volume.shape.lines(pattern),
            volume.shape.columns,
            volume.slice_stride(pattern)};
  }

  /// All of a volume, whose slices follow each other without a gap.
  static BasicBlock dense(Byte* memory, const Volume& volume, Pattern pattern) {
    BasicBlock block = at(memory, volume, pattern, {0, volume.shape.slices(pattern)});
    block.slice_stride = volume.slice_bytes(pattern);
    return block;
  }

  Range angles() const { return pattern == Pattern::projection ? slices : Range{0, lines}; }
  Range rows() const { return pattern == Pattern::sinogram ? slices : Range{0, lines}; }
  Bytes line_bytes() const { return columns * size_of(dtype); }

  std::span<Byte> slice(std::size_t index) const {
    assert(slices.contains(index));
    return {data + (index - slices.begin) * slice_stride, lines * line_bytes()};
  }

  Byte* line(std::size_t angle, std::size_t row) const {
    const bool by_angle = pattern == Pattern::projection;
    return slice(by_angle ? angle : row).data() + (by_angle ? row : angle) * line_bytes();
  }

  BasicBlock part(Range inner) const {
    assert(slices.contains(inner));
    BasicBlock result = *this;
    result.data += (inner.begin - slices.begin) * slice_stride;
    result.slices = inner;
    return result;
  }

  /// The same memory, as slices of a volume that starts at slice `origin` of this one.
  BasicBlock counted_from(std::size_t origin) const {
    BasicBlock result = *this;
    result.slices = {slices.begin - origin, slices.end - origin};
    return result;
  }

  template <class T>
  auto view() const {
    assert(dtype == dtype_of<T>());
    using Element = std::conditional_t<std::is_const_v<Byte>, const T, T>;
    const std::size_t stride = slice_stride / sizeof(T);
    const bool by_angle = pattern == Pattern::projection;
    return View<Element>{
        reinterpret_cast<Element*>(data), angles(), rows(), columns, by_angle ? stride : columns,
        by_angle ? columns : stride};
  }

  template <std::same_as<const Byte> Constant>
  operator BasicBlock<Constant>() const {
    return {data, dtype, pattern, slices, lines, columns, slice_stride};
  }
};

using Block = BasicBlock<std::byte>;
using ConstBlock = BasicBlock<const std::byte>;

}  // namespace sinoflow::inline runtime
