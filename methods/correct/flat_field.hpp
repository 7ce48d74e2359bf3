// What the two versions of each flat-field correction have in common, besides the maths.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/lines/line_kernels.hpp"
#include "runtime/core/geometry.hpp"

namespace sinoflow::methods {

struct FlatFieldSpec {
  Shape shape;
  Correction correction;
  bool watches_bounds = false;

  /// One for each bound on which half of the volume has ended.
  std::vector<std::string> warnings(const BoundCounts& counts) const;
};

struct TransmissionSpec {
  Shape shape;
  /// The images in `References::flat`.
  std::size_t flats = 1;
  Transmission transmission;

  /// Where many values are no brighter than the dark, and the dead pixels do not account for them.
  std::optional<std::string> warning(std::size_t unlit_values, std::size_t dead_pixels) const;
};

}  // namespace sinoflow::methods
