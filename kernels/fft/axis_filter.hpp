// A filter along one axis of an image: extend, transform, multiply, transform back and cut.
#pragma once

#include <complex>
#include <span>

#include "kernels/borders/padded_axis.hpp"
#include "kernels/fft/fft_plan.hpp"
#include "runtime/core/arena.hpp"
#include "runtime/core/function_ref.hpp"
#include "runtime/core/view.hpp"

namespace sinoflow::inline kernels {

/// It borrows its tables.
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

/// Throws Error where an axis is too long to be transformed.
void check_filter_length(const PaddedAxis& axis);

/// What the makers of a filter take from `tables`.
Bytes axis_filter_bytes(const PaddedAxis& axis);

/// What a worker needs to apply it.
Bytes axis_buffer_bytes(const PaddedAxis& axis);

AxisFilter make_axis_filter(const PaddedAxis& axis,
                            FunctionRef<std::complex<double>(std::size_t bin)> response, Arena& tables);

/// The convolution with an even kernel, given from its middle outwards, no further than half the length.
/// `scratch` holds `axis_buffer_bytes`.
AxisFilter make_even_convolution(const PaddedAxis& axis, std::span<const float> half_kernel, Arena& tables,
                                 Arena scratch);

/// The response that takes a real signal to the real part of what `response` makes of it.
template <class Response>
auto real_part_of(Response response, std::size_t length) {
  return [=](std::size_t bin) { return (response(bin) + response((length - bin) % length)) / 2; };
}

/// The most columns that `filter_real_columns` takes.
inline std::size_t real_columns_at_once() { return 2 * fft_lanes(); }

/// Along the angles of sinogram `row`, for a filter that keeps real signals real. `from` may be `to`.
void filter_real_columns(const AxisFilter& filter, const View<const float>& from, const View<float>& to,
                         std::size_t row, Range columns, Arena scratch);

}  // namespace sinoflow::inline kernels
