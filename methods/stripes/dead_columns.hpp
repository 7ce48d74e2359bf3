#pragma once

#include "kernels/stripes/detection.hpp"
#include "runtime/core/geometry.hpp"
#include "runtime/core/view.hpp"
#include "runtime/method/context.hpp"

namespace sinoflow {

/// Interpolates over the gaps of each sinogram, in all of its lines.
void fill_gaps(const View<float>& sinograms, const Shape& shape, const std::vector<std::vector<Gap>>& gaps,
               const Context& context);

/// Finds the columns that vary with the angle much less or much more than their neighbours, which are dead
/// or flicker, and interpolates over them.
struct DeadColumnFilter {
  Shape shape;
  double snr;
  /// The number of neighbours that a column is compared with.
  std::size_t size;
  ZeroDivisor zero_divisor;

  Footprint footprint(std::size_t sinograms) const;

  /// Each sinogram has its lines one after the other. It borrows the context's scratch without using it up.
  void apply(const View<float>& sinograms, const Context& context) const;
};

}  // namespace sinoflow
