#pragma once

#include "kernels/fft/fft_plan.hpp"
#include "kernels/projectors/slice_geometry.hpp"
#include "runtime/core/view.hpp"

namespace sinoflow::inline kernels {

struct Direction {
  double cosine;
  double sine;
};

/// What all calls of a direct backprojection share. It borrows its tables.
struct DirectPlan {
  /// A task makes a square patch of each slice.
  static constexpr std::size_t patch_side = 64;
  /// The bins of one angle that a patch can see, with room for whole vectors.
  static constexpr std::size_t window_bins = 112;
  /// So many angles' windows stay in the first-level cache.
  static constexpr std::size_t angles_at_once = 16;

  static constexpr std::size_t patch_scratch_floats(std::size_t slices) {
    return slices * (patch_side * patch_side + angles_at_once * window_bins);
  }

  SliceGeometry geometry;
  /// For each angle.
  const Direction* directions = nullptr;
  /// On the padded line.
  double centre = 0;
  /// To what the slices hold.
  bool adds = false;
};

/// It borrows its tables.
struct LineFilterPlan {
  LinePadding padding;
  FftPlan fft;
  /// For each element of the scrambled spectrum, over the length.
  const float* response = nullptr;
  /// For each angle.
  const float* weights = nullptr;
};

struct DirectKernels {
  /// Slices that share the work of finding each voxel's place on the detector.
  std::size_t most_slices;

  /// Filters twice `fft_lanes()` lines of sinogram `row`, from `first_angle` on.
  void (*filter)(const LineFilterPlan& plan, const View<const float>& sinograms, const View<float>& filtered,
                 std::size_t row, std::size_t first_angle, float* fft_buffer);

  /// Makes the patch whose corner is voxel (`top`, `left`), in up to `most_slices` slices.
  /// `scratch` is sized for their number, rounded up to a power of two.
  void (*backproject)(const DirectPlan& plan, const View<const float>& filtered, const View<float>& slices,
                      std::size_t top, std::size_t left, float* scratch);
};

}  // namespace sinoflow::inline kernels
