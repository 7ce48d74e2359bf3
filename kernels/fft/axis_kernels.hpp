#pragma once

#include "kernels/borders/padded_axis.hpp"
#include "kernels/fft/fft_plan.hpp"

namespace sinoflow {

/// It borrows its tables. See axis_filter.hpp for how to make one.
struct AxisFilter {
  PaddedAxis axis;
  FftPlan fft;
  /// In scrambled order, and divided by the length.
  const Phasor* response = nullptr;
  /// Every other sample changes its sign before and after, which moves the response by half the length.
  bool alternates = false;
  /// In place of the axis's extension.
  bool pads_with_mean = false;
};

/// Up to `fft_lanes()` neighbouring columns or lines of an image.
template <class Float>
struct Strip {
  Float* first = nullptr;
  /// The other lanes are read as zeros, and are not written.
  std::size_t count = 0;
  /// From one line of the image to the next, in values.
  std::size_t line_stride = 0;
};

template <class Float>
struct ComplexStrip {
  Strip<Float> real;
  Strip<Float> imaginary;
};

struct AxisKernels {
  /// `from` and `to` may overlap. `buffer` is for the filter's transform.
  using Apply = void (*)(const AxisFilter& filter, ComplexStrip<const float> from, ComplexStrip<float> to,
                         float* buffer);
  Apply down_columns;
  Apply along_lines;
};

}  // namespace sinoflow
