#pragma once

#include <optional>

#include "runtime/core/acquisition.hpp"
#include "runtime/core/angles.hpp"
#include "runtime/core/binning.hpp"
#include "runtime/core/geometry.hpp"
#include "runtime/core/placement.hpp"
#include "runtime/core/quantity.hpp"

namespace sinoflow::inline runtime {

/// A pixel of the full detector.
struct DetectorPixel {
  std::size_t row = 0;
  std::size_t column = 0;

  bool operator==(const DetectorPixel&) const = default;
};

/// Where a volume lies in the loader's preview, in a run on a few rows.
struct Excerpt {
  /// Of the whole preview.
  std::size_t rows = 0;
  std::size_t first_row = 0;
  /// Each row is a version of that first one.
  bool repeats = false;
};

/// A storage ring's current in top-up mode varies by less.
inline constexpr double noticeable_exposure_ratio = 1.01;

/// What a scan holds, as the loader was told, or as a few lines look where there are no flats.
enum class Appearance : std::uint8_t { counts, line_integrals, unclear };

/// What is known of the data at one place in a pipeline, without reading any of it.
struct Volume {
  Shape shape;
  DType dtype = DType::f32;
  /// Of the projections. A reconstruction keeps those that it was made from.
  Angles angles;
  /// What `axis: auto` means here. It follows from the pipeline's text, never from the plan.
  Pattern auto_axis = Pattern::projection;
  /// The runtime sets it, from `Needs::quantity` and `Needs::keeps_quantity`.
  Quantity quantity;
  /// It holds slices of the sample, not projections. The runtime sets it.
  bool is_reconstructed = false;
  /// Where the loader's preview starts. Methods that change the shape leave it as it is.
  DetectorPixel origin;
  std::optional<Excerpt> excerpt;
  /// The times at which flats were taken, with projections in between. 0 where the scan has no flats.
  std::size_t flat_runs = 1;
  /// Of the largest recorded exposure to the smallest, among the projections and the flats.
  double exposure_ratio = 1;
  /// A step has taken the logarithm, or the loader says that it was taken before. The runtime sets it.
  bool is_logarithmic = false;
  Appearance appearance = Appearance::counts;
  Binning binning;
  /// A method that resamples changes its steps.
  Placement placement;
  /// See `Needs::sets_acquisition`.
  Acquisition acquisition;

  /// A parameter that names or counts rows goes by these two, to mean the same in an excerpt.
  std::size_t rows_in_preview() const { return excerpt ? excerpt->rows : shape.rows; }
  std::size_t row_in_preview(std::size_t row) const {
    return excerpt ? excerpt->first_row + (excerpt->repeats ? 0 : row) : row;
  }

  Bytes bytes() const { return shape.voxels() * size_of(dtype); }
  Bytes line_bytes() const { return shape.columns * size_of(dtype); }
  Bytes slice_bytes(Pattern pattern) const { return shape.lines(pattern) * line_bytes(); }

  /// From one slice of a block to the next. Large slices start where direct I/O can reach them.
  Bytes slice_stride(Pattern pattern) const {
    const Bytes size = slice_bytes(pattern);
    return round_up(size, size >= 64_KiB ? io_alignment : cache_line);
  }

  Volume as(DType type) const {
    Volume converted = *this;
    converted.dtype = type;
    return converted;
  }
};

/// How the darks and the flats are made into images.
struct Averaging {
  /// Each pixel's median, in place of its mean.
  bool by_median = false;
  /// An image for each of `Volume::flat_runs`, in place of one for all flats.
  bool by_run = false;
  /// Above the dark, the flats are scaled to the exposure that `References::gains` bring the projections to.
  bool at_one_exposure = false;

  bool operator==(const Averaging&) const = default;
};

}  // namespace sinoflow::inline runtime
