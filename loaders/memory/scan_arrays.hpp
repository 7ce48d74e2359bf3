#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runtime/core/geometry.hpp"

namespace sinoflow::loaders {

/// Frames x rows x columns in C order, of uint16 or float32. They are borrowed, and never copied whole.
struct FrameArray {
  std::span<const std::byte> bytes;
  Shape shape;
  DType dtype = DType::u16;
};

/// A scan in the caller's memory, which does not count against the budget.
struct ScanArrays {
  FrameArray projections;
  std::optional<FrameArray> darks;
  std::optional<FrameArray> flats;
  /// In radians, one for each projection.
  std::vector<double> angles;
};

}  // namespace sinoflow::loaders
