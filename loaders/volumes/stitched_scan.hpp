#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "runtime/core/scan.hpp"

namespace sinoflow::loaders {

/// One volume of a vertical series, and how it fits the others.
struct StitchedPart {
  std::shared_ptr<const Scan> volume;
  /// Of its first voxel in the whole.
  std::ptrdiff_t z = 0;
  std::ptrdiff_t y = 0;
  std::ptrdiff_t x = 0;
  /// Its values become `value * gain + offset`. Zeros are a mask, and stay.
  float gain = 1;
  float offset = 0;

  const Shape& shape() const { return volume->layout().volume.shape; }
};

/// The parts have slices of one shape, the least `z` is 0, and they leave no gap. Where they overlap, each
/// fades out towards its end.
std::unique_ptr<Scan> stitched(std::vector<StitchedPart> parts);

/// Reads slices of a volume of any type as floats.
void read_slice_as_floats(Source& source, const Volume& volume, std::size_t slice, std::span<float> values);

}  // namespace sinoflow::loaders
