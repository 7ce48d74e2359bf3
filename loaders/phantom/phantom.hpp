#pragma once

#include <filesystem>

#include "runtime/core/geometry.hpp"

// A made-up scan whose true volume is known: a fruit with a dense rind, and spirals of seeds and pores.

namespace sinoflow::loaders {

struct PhantomOptions {
  /// Of the projections. Their angles are spread evenly from 0 to 180 degrees, both included.
  Shape shape{361, 64, 256};
  /// In columns, from the middle of the detector. The object shrinks so that it stays in view.
  double axis_offset = 0;
  /// With shuffle and deflate. Either way, a frame is a chunk.
  bool compressed = false;
  /// Columns that respond wrongly, which make rings, and zingers.
  bool defects = true;
  /// Of the noise and the defects. The object is always the same.
  unsigned seed = 1;
  bool noise = true;
};

/// They are stored in this order, before the projections.
inline constexpr std::size_t phantom_darks = 5;
inline constexpr std::size_t phantom_flats = 10;

/// Writes an NXtomo file of uint16, holding a few frames at a time. The same options give the same pixels.
void write_phantom(const std::filesystem::path& path, const PhantomOptions& options);

/// The column that the axis projects to, where 0 is the centre of the first.
double phantom_axis(const PhantomOptions& options);

/// The attenuation per pixel in detector row `row`, `x` pixels to the right of the axis and `y` below it in a
/// reconstructed slice. That point projects to `phantom_axis + x cos(angle) - y sin(angle)`.
double phantom_attenuation(const PhantomOptions& options, double x, double y, std::size_t row);

}  // namespace sinoflow::loaders
