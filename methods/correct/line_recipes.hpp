// What the two versions of each line method have in common, besides the maths.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/lines/line_kernels.hpp"
#include "runtime/core/geometry.hpp"
#include "runtime/core/value.hpp"
#include "runtime/device/value_counts.hpp"

namespace sinoflow {

struct FlatFieldRecipe {
  Shape shape;
  Correction correction;
  bool watches_bounds = false;

  /// One for each bound on which half of the volume has ended.
  std::vector<std::string> warnings(const BoundCounts& counts) const;
};

struct TransmissionRecipe {
  Shape shape;
  /// The images in `References::flat`.
  std::size_t flats = 1;
  Transmission transmission;

  /// Where many values are no brighter than the dark, and the dead pixels do not account for them.
  std::optional<std::string> warning(std::size_t unlit_values, std::size_t dead_pixels) const;
};

struct MinusLogRecipe {};

struct StatisticsRecipe {
  Shape shape;
};

struct RescaleRecipe {
  Rescaling rescaling{};
  Value::Map side_outputs;
};

struct CheckRecipe {
  std::size_t values = 0;
  /// Otherwise it only looks.
  bool repairs = false;
  bool watches_zeros = false;
  bool is_verbose = true;
  std::optional<std::string> name;

  std::vector<std::string> warnings(ValueCounts value_counts) const;
};

}  // namespace sinoflow
