#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "runtime/core/bytes.hpp"

namespace sinoflow::inline runtime {

enum class DType : std::uint8_t { u8, u16, u32, f32 };

constexpr Bytes size_of(DType dtype) { return dtype == DType::u8 ? 1 : dtype == DType::u16 ? 2 : 4; }

constexpr std::string_view name_of(DType dtype) {
  switch (dtype) {
    case DType::u8: return "uint8";
    case DType::u16: return "uint16";
    case DType::u32: return "uint32";
    default: return "float32";
  }
}

template <class T>
constexpr DType dtype_of() {
  using Plain = std::remove_const_t<T>;
  if constexpr (std::is_same_v<Plain, std::uint8_t>) {
    return DType::u8;
  } else if constexpr (std::is_same_v<Plain, std::uint16_t>) {
    return DType::u16;
  } else if constexpr (std::is_same_v<Plain, std::uint32_t>) {
    return DType::u32;
  } else {
    static_assert(std::is_same_v<Plain, float>);
    return DType::f32;
  }
}

/// Calls `action` with a zero of the C++ type that `dtype` stands for.
template <class Action>
auto with_type(DType dtype, Action&& action) {
  switch (dtype) {
    case DType::u8: return action(std::uint8_t{});
    case DType::u16: return action(std::uint16_t{});
    case DType::u32: return action(std::uint32_t{});
    default: return action(float{});
  }
}

/// How a volume is cut into slices: along axis 0, or along axis 1. Reconstructed slices lie along axis 1.
enum class Pattern : std::uint8_t { projection, sinogram };

constexpr Pattern other(Pattern pattern) {
  return pattern == Pattern::projection ? Pattern::sinogram : Pattern::projection;
}

constexpr std::string_view name_of(Pattern pattern) {
  return pattern == Pattern::projection ? "projection" : "sinogram";
}

/// One value for each of the two patterns.
template <class T>
struct PerPattern {
  T projection{};
  T sinogram{};

  constexpr const T& operator[](Pattern pattern) const {
    return pattern == Pattern::projection ? projection : sinogram;
  }
  bool operator==(const PerPattern&) const = default;
};

/// Indices from `begin` up to, but without, `end`.
struct Range {
  std::size_t begin = 0;
  std::size_t end = 0;

  constexpr std::size_t size() const { return end - begin; }
  constexpr bool empty() const { return end == begin; }
  constexpr bool contains(std::size_t index) const { return begin <= index && index < end; }
  constexpr bool contains(Range inner) const { return begin <= inner.begin && inner.end <= end; }

  /// Grown by `margin` at both ends, as far as an axis of `length` goes.
  constexpr Range widened(std::size_t margin, std::size_t length) const {
    return {begin > margin ? begin - margin : 0, end + margin < length ? end + margin : length};
  }
  constexpr Range overlap(Range with) const {
    const std::size_t first = begin > with.begin ? begin : with.begin;
    const std::size_t last = end < with.end ? end : with.end;
    return {first, last > first ? last : first};
  }
  /// The shortest that holds both. An empty range adds nothing.
  constexpr Range hull(Range with) const {
    if (empty() || with.empty()) return empty() ? with : *this;
    return {begin < with.begin ? begin : with.begin, end > with.end ? end : with.end};
  }
  /// At most `count` indices, from `from` on.
  constexpr Range piece(std::size_t from, std::size_t count) const {
    return {from, count < end - from ? from + count : end};
  }
  bool operator==(const Range&) const = default;
};

/// After a reconstruction the same three axes are (N, slices, N).
struct Shape {
  std::size_t angles = 0;
  std::size_t rows = 0;
  std::size_t columns = 0;

  constexpr std::size_t voxels() const { return angles * rows * columns; }
  constexpr std::size_t slices(Pattern pattern) const {
    return pattern == Pattern::projection ? angles : rows;
  }
  /// Lines of `columns` values in one slice.
  constexpr std::size_t lines(Pattern pattern) const { return slices(other(pattern)); }
  constexpr Shape with_slices(Pattern pattern, std::size_t count) const {
    return pattern == Pattern::projection ? Shape{count, rows, columns} : Shape{angles, count, columns};
  }
  bool operator==(const Shape&) const = default;
};

}  // namespace sinoflow::inline runtime
