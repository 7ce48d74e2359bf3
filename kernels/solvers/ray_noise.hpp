// How noisy each ray of a sinogram is, told from the sinogram alone.
#pragma once

#include "kernels/solvers/backend.hpp"

namespace sinoflow::inline kernels {

/// The root of the mean of so many squares.
struct RootMeanSquare {
  SINOFLOW_HOST_AND_DEVICE float operator()(double squares) const {
    return static_cast<float>(sqrt(squares / count));
  }

  double count;
};

/// A ray's variance over a typical one's. It goes with one over the counts, and is taken from the ray's
/// neighbours: weights that follow the ray's own noise would darken the image.
struct RelativeVariance {
  static constexpr float least = 0.125F;
  static constexpr float most = 2;

  SINOFLOW_HOST_AND_DEVICE float operator()(std::size_t slice, std::size_t line, std::size_t column) const {
    const float* const values = sinograms.line(slice, line);
    const float near =
        (values[column > 0 ? column - 1 : 0] + values[minimum(column + 1, sinograms.columns - 1)]) / 2;
    return minimum(maximum(expf(near - levels(slice, 0, 0)), least), most);
  }

  ConstPlanes sinograms;
  ConstPlanes levels;
};

/// Second differences along every `step`th line, scaled to a typical ray's noise and limited to a multiple of
/// it.
struct LimitedRoughness {
  static constexpr float limit = 1.5F;
  /// What that leaves of the variance of normal noise.
  static constexpr double kept_variance = 0.7785;

  SINOFLOW_HOST_AND_DEVICE float operator()(std::size_t slice, std::size_t line, std::size_t column) const {
    const float* const values = sinograms.line(slice, line * step) + column;
    const float difference = fabsf(values[0] - 2 * values[1] + values[2]);
    return minimum(difference / sqrtf(6 * variances(slice, line * step, column + 1)),
                   limit * noise(slice, 0, 0));
  }

  ConstPlanes sinograms;
  ConstPlanes variances;
  ConstPlanes noise;
  std::size_t step;
};

/// No model of a scan is better than this, so exact data count as that noisy.
struct WithModelError {
  static constexpr float share_of_level = 0.002F;

  SINOFLOW_HOST_AND_DEVICE float operator()(float noise, float level) const {
    return hypotf(noise, share_of_level * level);
  }
};

inline Bytes ray_noise_scratch(std::size_t slices) {
  return SliceNumbers::bytes(slices) + PlaneShape{1, 1}.bytes(slices);
}

/// Fills `variances`, and `noise` with each slice's standard deviation of a typical ray. That is Huber's
/// scale, which the edges in a sinogram hardly raise. `spare` has the shape of the sinograms.
template <class Backend>
void measure_noise(Backend& backend, Arena scratch, const ConstPlanes& sinograms, const Planes& spare,
                   const Planes& variances, const Planes& noise) {
  constexpr std::size_t rounds = 8;
  constexpr std::size_t enough_lines = 32;
  const SliceNumbers squares = SliceNumbers::take(scratch, sinograms.slices);
  const Planes levels = PlaneShape{1, 1}.take(scratch, sinograms.slices);
  backend.sum_squares(sinograms, squares);
  assign(backend, levels, RootMeanSquare{static_cast<double>(sinograms.lines * sinograms.columns)}, squares);
  backend.generate(variances, RelativeVariance{sinograms, levels});

  assign(backend, noise, Always{sinograms.columns < 3 ? 0 : float_infinity});
  const std::size_t step = maximum<std::size_t>(sinograms.lines / enough_lines, 1);
  for (std::size_t round = 0; round < rounds && sinograms.columns >= 3; ++round) {
    const Planes roughness =
        spare.lines_in({0, sinograms.lines / step}).columns_in({0, sinograms.columns - 2});
    backend.generate(roughness, LimitedRoughness{sinograms, variances, noise, step});
    backend.sum_squares(roughness, squares);
    assign(backend, noise,
           RootMeanSquare{LimitedRoughness::kept_variance *
                          static_cast<double>(roughness.lines * roughness.columns)},
           squares);
  }
  assign(backend, noise, WithModelError{}, noise, levels);
}

}  // namespace sinoflow::inline kernels
