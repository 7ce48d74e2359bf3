// Backprojection through the Fourier slice theorem, in three passes:
//
//  1. Each line is transformed and filtered. Its bins are samples along one ray of the slice's spectrum.
//  2. The samples are spread over a Cartesian grid, whose rows are frequencies across the slice (x) and whose
//     cells are frequencies down it (y). The slice is real, so half of the rows do. The grid never exists
//     whole: a strip of rows is filled, transformed along y at once, and cropped to the slice's height.
//  3. Bands of the slice's rows are transformed along x, and cropped to its width.
//
// The lanes hold angles or grid rows times slices, so they are full for one slice as for four. More slices
// make the strips thinner, and fewer weights go to waste.
#pragma once

#include "kernels/fft/fft_plan.hpp"
#include "kernels/projectors/gridding_window.hpp"
#include "kernels/projectors/slice_geometry.hpp"
#include "runtime/core/view.hpp"

namespace sinoflow::inline kernels {

/// The path of one angle's bins through the grid, from its origin.
struct Ray {
  float cells_per_bin;
  /// Never negative: a ray that would run downwards is turned round, and its samples conjugated.
  float rows_per_bin;
  /// The inverse, kept finite.
  float bins_per_row;
  std::uint32_t angle;
};

/// The rays on one side of the grid's middle column, the steepest first.
struct Fan {
  const Ray* rays = nullptr;
  std::size_t count = 0;
};

/// A row or a column of the slice.
struct GridVoxel {
  std::uint32_t index;
  /// Its element of the scrambled transform.
  std::uint32_t source;
  /// The factor that undoes the gridding window.
  float gain;
};

/// One axis of the slice, and the transform that leads to it.
struct GridAxis {
  FftPlan fft;
  /// One for each voxel, and then some of no gain up to a whole band.
  const GridVoxel* voxels = nullptr;
};

/// What all calls of a Fourier backprojection share. It borrows its tables.
struct FourierPlan {
  static constexpr std::size_t most_slices = 4;
  /// The grid is never more than this many times as long as a padded line.
  static constexpr std::size_t longest_step = 4;

  /// The spectra lie in blocks, so that the neighbouring rays in a strip share pages.
  static constexpr std::int32_t block_angles = 8;
  static constexpr std::int32_t block_bins = 16;

  SliceGeometry geometry;
  LinePadding padding;
  GriddingWindow window;
  FftPlan line_fft;
  GridAxis across;
  /// Its voxels follow the scrambled transform, which is then read in sequence. Bands take them in that
  /// order.
  GridAxis down;

  std::size_t bins = 0;
  /// `bins`, rounded up to whole blocks.
  std::size_t bin_stride = 0;
  /// For each bin, and then zeros up to the stride: the filter, times the shift that brings the axis to the
  /// origin.
  const Phasor* response = nullptr;
  /// For each angle, the factors on the two parts of its bins: its weight, which for the imaginary parts is
  /// negated if its ray is turned round.
  const Phasor* weights = nullptr;
  /// Those whose cells rise, and those whose cells fall.
  Fan fans[2];
  /// The most cells from one bin of a ray to the next, rounded up.
  std::size_t step = 1;

  /// The first is at frequency `1 - taps / 2`, since the window reaches over both ends of the half grid.
  std::size_t grid_rows = 0;

  /// A sample's place in the spectra is the sum of these two. `Index` may be a vector.
  constexpr std::size_t angle_offset(std::size_t angle) const {
    return angle / block_angles * block_angles * bin_stride + angle % block_angles * block_bins;
  }
  template <class Index>
  [[gnu::always_inline]] static constexpr Index bin_offset(Index bin) {
    return (bin & -block_bins) * block_angles + (bin & (block_bins - 1));
  }

  /// A *tile* is what one band has of this many grid rows. Strips write and bands read across the tiles, and
  /// neither meets many pages.
  static constexpr std::size_t tile_rows = 16;
  /// Tiles from one of a band to its next. It is odd, so that they share the cache's sets evenly.
  std::size_t tile_stride = 0;

  /// Elements that a strip takes besides those of its transform, for the window's overhang.
  constexpr std::size_t strip_margin() const { return 2 * window.taps + 2 + step; }
};

/// The memory between the passes of one call.
struct FourierMemory {
  /// The number of slices, rounded up to a power of two.
  std::size_t depth;
  /// By sample, part (real, imaginary) and slice.
  float* spectra;
  /// By slice, row of tiles, band, grid row of the tile, half of the band, part and row of that half.
  float* half_transformed;
};

struct FourierBatch : FourierMemory {
  View<const float> sinograms;
  View<float> slices;
  /// Whether to fetch the next task's input meanwhile, which pays where the same thread is likely to get it.
  bool looks_ahead;
};

/// `buffer` holds the transform of the pass. A band is twice `fft_lanes()` rows of a slice.
struct FourierKernels {
  /// For twice `fft_lanes() / depth` angles.
  void (*transform_lines)(const FourierPlan& plan, const FourierBatch& batch, std::size_t first_angle,
                          float* buffer);
  /// For `fft_lanes() / depth` grid rows.
  void (*transform_strip)(const FourierPlan& plan, const FourierBatch& batch, std::size_t first_row,
                          float* buffer);
  void (*transform_band)(const FourierPlan& plan, const FourierBatch& batch, std::size_t slice,
                         std::size_t band, float* buffer);
};

struct FourierProjection : FourierMemory {
  View<const float> slices;
  View<float> sinograms;
};

/// The transposes of those passes, for a plan with the narrow window and no mask. Lines are cut from the
/// start of the padded ones.
struct FourierProjectionKernels {
  /// A task transforms so many grid rows, and takes the samples that need no others.
  static constexpr std::size_t task_rows = 64;
  static constexpr std::size_t task_step = task_rows - (GriddingWindow::narrow - 1);

  /// The strips that hold the rows of any one sample.
  static constexpr std::size_t strips_held(std::size_t strip_rows) {
    return 1 + divide_up(GriddingWindow::narrow - 1, strip_rows);
  }

  void (*transform_band)(const FourierPlan& plan, const FourierProjection& batch, std::size_t slice,
                         std::size_t band, float* buffer);
  /// `strips` holds `strips_held` transforms with their margins, and `next_bins` a number for each angle.
  void (*sample_rows)(const FourierPlan& plan, const FourierProjection& batch, std::size_t first_row,
                      float* strips, std::uint32_t* next_bins);
  void (*restore_lines)(const FourierPlan& plan, const FourierProjection& batch, std::size_t first_angle,
                        float* buffer);
};

}  // namespace sinoflow::inline kernels
