#pragma once

#include <array>
#include <optional>
#include <vector>

#include "formats/arrays/samples.hpp"

namespace sinoflow::loaders {

/// Frames x rows x columns of integers or floats. They are borrowed, and never copied whole.
struct FrameArray {
  /// In C order.
  static FrameArray dense(const void* first, Shape shape, DType dtype) {
    const auto item = static_cast<std::ptrdiff_t>(size_of(dtype));
    const auto line = item * static_cast<std::ptrdiff_t>(shape.columns);
    return {static_cast<const std::byte*>(first),
            shape,
            {line * static_cast<std::ptrdiff_t>(shape.rows), line, item},
            SampleType::of(dtype)};
  }

  const std::byte* first = nullptr;
  Shape shape;
  /// In bytes, for each axis.
  std::array<std::ptrdiff_t, 3> strides{};
  SampleType sample;
};

/// A scan in the caller's memory, which does not count against the budget.
struct ScanArrays {
  FrameArray projections;
  std::optional<FrameArray> darks;
  std::optional<FrameArray> flats;
  /// One for each projection.
  std::vector<double> degrees;
  /// They stand for what an earlier step has made, and not for a detector's counts. So uint8 and uint32 keep
  /// their type, and no value marks a gap.
  bool are_processed = false;
  /// The axes are those of a reconstruction.
  bool are_slices = false;
};

}  // namespace sinoflow::loaders
