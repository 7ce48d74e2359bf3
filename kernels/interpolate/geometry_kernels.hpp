#pragma once

#include <cstdint>

#include "kernels/borders/border.hpp"
#include "kernels/interpolate/b_spline.hpp"
#include "kernels/interpolate/line_pack.hpp"

namespace sinoflow::inline kernels {

/// One output of a resampling: a weighted sum of neighbouring coefficients.
struct Stencil {
  std::size_t first = 0;
  float weights[highest_spline_order + 1] = {};
};

/// How far each pixel of an image is from the place where it is read: its offset from the centre, times a
/// polynomial in the length of that offset.
struct RadialShift {
  /// That polynomial.
  template <class Lanes, class Floats>
  SINOFLOW_HOST_AND_DEVICE Floats stretch(Floats dx, Floats dy) const {
    const Floats radius = Lanes::root(Lanes::fused(dx, dx, dy * dy)) * radius_scale;
    Floats sum{};
    for (std::size_t term = terms; term-- > 0;) sum = Lanes::fused(sum, radius, Lanes::all(factors[term]));
    return sum;
  }

  float centre_x = 0;
  float centre_y = 0;
  /// The polynomial's argument is the length times this.
  float radius_scale = 1;
  /// From the constant term on.
  const float* factors = nullptr;
  std::size_t terms = 0;
};

/// One row to read from an image's spline. Places are clipped to the image.
struct WarpTask {
  RadialShift shift;
  /// That of the first pixel. There are `order / 2 + 1` more on each side, and `pack_lines` values past
  /// those can be read.
  const float* coefficients;
  std::size_t row_stride;
  std::size_t rows;
  std::size_t columns;
  std::size_t row;
  void* output;
  /// Round and clip the values to uint16. Otherwise they are float32.
  bool as_counts;
};

struct GeometryKernels {
  /// Up to `pack_lines` rows, `stride` values apart. The last stands in for those that are missing.
  void (*pack_rows)(const float* first, std::size_t stride, std::size_t rows, std::size_t columns,
                    PackedValues* pack);
  void (*unpack_rows)(const PackedValues* pack, float* first, std::size_t stride, std::size_t rows,
                      std::size_t columns);

  struct Spline {
    /// Those of the extended signal, with `margin` more at either end.
    void (*coefficients)(const PackedValues* samples, std::size_t length, Extension extension,
                         std::size_t margin, PackedValues* coefficients);
    /// With `order + 1` weights each.
    void (*apply)(const Stencil* stencils, std::size_t count, const PackedValues* coefficients,
                  PackedValues* output);
    void (*warp_row)(const WarpTask& task);
  };
  /// By order.
  Spline splines[highest_spline_order + 1];

  /// Each of two or more samples, and after it the slope that Fritsch and Butland give it.
  void (*monotone_slopes)(const PackedValues* samples, std::size_t length, PackedValues* pairs);

  /// `count` means, each of `run` neighbours.
  void (*mean_along)(const float* input, std::size_t run, float* output, std::size_t count);
  /// `count` means, each of `run` values that are `stride` apart.
  void (*mean_across)(const float* input, std::size_t run, std::size_t stride, float* output,
                      std::size_t count);
  /// Each of `count` values `run` times.
  void (*repeat_along)(const float* input, std::size_t run, float* output, std::size_t count);
};

}  // namespace sinoflow::inline kernels
