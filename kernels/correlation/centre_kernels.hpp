#pragma once

#include "kernels/fft/fft_plan.hpp"

namespace sinoflow::inline kernels {

/// A sinogram, rows x columns without gaps.
struct Plane {
  float* values = nullptr;
  std::size_t rows = 0;
  std::size_t columns = 0;
};

/// A sinogram of n rows, padded with n rows of zeros and transformed along its angles. Its bins 0 to n are in
/// *groups* of one for each lane, and a group is one complex element for each column.
struct AngleSpectrum {
  float* values = nullptr;
  std::size_t columns = 0;
  /// In elements: the columns, rounded up to two vectors.
  std::size_t group_stride = 0;
  FftPlan along_angles;
  FftPlan along_columns;
  /// exp(-2 pi i k / columns).
  const Phasor* roots = nullptr;
};

inline constexpr std::size_t most_lanes = 16;

/// What the score needs to know of the angular bins v of one group.
struct BinGroup {
  std::size_t index = 0;
  /// The largest |q| that the mask keeps at v, and at -v. Below 2 it keeps nothing.
  float reach[most_lanes] = {};
  float negative_reach[most_lanes] = {};
  /// exp(pi i v / n).
  float turn_re[most_lanes] = {};
  float turn_im[most_lanes] = {};
};

/// Axes half a column apart, from (`first + fraction`) / 2 on. Where the fraction is not 0, `first + k` is
/// either below the last column for all of them or for none.
struct AxisRun {
  std::size_t first = 0;
  double fraction = 0;
  std::size_t count = 0;
};

/// Rounding errors grow along a run.
inline constexpr std::size_t longest_axis_run = 128;

struct CentreKernels {
  /// Fills in two vectors of columns, from `sinogram - level`. `buffer` is for the FFT along the angles.
  void (*transform_strip)(const Plane& sinogram, float level, std::size_t strip,
                          const AngleSpectrum& spectrum, float* buffer);
  /// The group's share of twice the score of each axis. Both buffers are for the FFT along the columns.
  void (*score_group)(const AngleSpectrum& spectrum, const BinGroup& group, const AxisRun& run,
                      float* moving_buffer, float* fixed_buffer, double* scores);
};

}  // namespace sinoflow::inline kernels
