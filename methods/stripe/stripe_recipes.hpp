// The methods that remove stripes by sorting, for a device.
#pragma once

#include "methods/stripe/detection.hpp"
#include "runtime/core/geometry.hpp"

namespace sinoflow {

/// A median's window in a sorted sinogram. With two dimensions, it covers as many ranks as columns.
struct RankWindow {
  std::size_t size = 1;
  int dimensions = 1;
};

struct StripeSortingRecipe {
  Shape shape;
  RankWindow window;
};

struct AllStripeRecipe {
  Shape shape;
  double snr;
  std::size_t wide_size;
  RankWindow narrow;
  bool normalize;
  ZeroDivisor zero_divisor;
};

}  // namespace sinoflow
