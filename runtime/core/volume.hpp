#pragma once

#include "runtime/core/angles.hpp"
#include "runtime/core/geometry.hpp"
#include "runtime/core/quantity.hpp"

namespace sinoflow {

/// A pixel of the full detector.
struct DetectorPixel {
  std::size_t row = 0;
  std::size_t column = 0;

  bool operator==(const DetectorPixel&) const = default;
};

/// What is known of the data at one place in a pipeline, without reading any of it.
struct Volume {
  Shape shape;
  DType dtype = DType::f32;
  /// Of the projections. A reconstruction keeps those that it was made from.
  Angles angles;
  /// What `axis: auto` means here. It follows from the pipeline's text, never from the plan.
  Pattern auto_axis = Pattern::projection;
  /// The runtime sets it, from `Needs::quantity` and `Needs::keeps_quantity`.
  Quantity quantity;
  /// It holds slices of the sample, not projections. The runtime sets it.
  bool is_reconstructed = false;
  /// Where the loader's preview starts. Methods that change the shape leave it as it is.
  DetectorPixel origin;

  Bytes bytes() const { return shape.voxels() * size_of(dtype); }
  Bytes line_bytes() const { return shape.columns * size_of(dtype); }
  Bytes slice_bytes(Pattern pattern) const { return shape.lines(pattern) * line_bytes(); }

  /// From one slice of a block to the next. Large slices start where direct I/O can reach them.
  Bytes slice_stride(Pattern pattern) const {
    const Bytes size = slice_bytes(pattern);
    return round_up(size, size >= 64_KiB ? io_alignment : cache_line);
  }

  Volume as(DType type) const {
    Volume converted = *this;
    converted.dtype = type;
    return converted;
  }
};

}  // namespace sinoflow
