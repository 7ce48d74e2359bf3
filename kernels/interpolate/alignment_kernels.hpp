// Sets projections upright, and mixes their lines with those of the opposite views.
//
// A rotation takes two passes (Catmull and Smith, Comput. Graph. 14, 279 (1980)). The first reads each column
// of the detector where the slice's plane crosses it, and the second reads along the line that this gives.
#pragma once

#include <cstdint>

#include "kernels/interpolate/lanczos.hpp"
#include "kernels/simd/planes.hpp"

namespace sinoflow::inline kernels {

/// The first pass has fewer, since it waits for memory: each tap is another sinogram.
inline constexpr int taps_across_rows = 6;
inline constexpr int taps_along_lines = 8;

/// The nearest of `count` indices.
SINOFLOW_HOST_AND_DEVICE int index_within(int index, int count) {
  return minimum(maximum(index, 0), count - 1);
}

/// A place that changes steadily with the column.
struct Slant {
  SINOFLOW_HOST_AND_DEVICE double at(int column) const { return first + step * column; }

  double first = 0;
  double step = 0;
};

/// Where an aligned row is read, in a view that has no shift.
struct RowPlaces {
  /// For each column of the detector, the row of the preview. With no step, rows are not mixed.
  Slant rows;
  /// For each aligned column, how much higher the detector's column is. The step is not positive.
  Slant columns;
};

/// Some sinograms to align. The tables lie where the planes do. The edges of `from` are repeated.
struct Alignment {
  SINOFLOW_HOST_AND_DEVICE RowPlaces places_of(std::size_t slice, std::size_t view) const {
    RowPlaces moved = places[slice];
    if (shifts == nullptr) return moved;
    moved.rows.first -= moved.rows.step * shifts[view];
    moved.columns.first += shifts[view];
    return moved;
  }

  /// `row` is one of the preview.
  SINOFLOW_HOST_AND_DEVICE const float* line_in(int row, std::size_t view) const {
    return from.line(index_within(row - first_row, static_cast<int>(from.slices)), view);
  }

  ConstPlanes from;
  Planes to;
  /// The row of the preview that `from` starts with.
  int first_row = 0;
  /// The slices of `from` in front of those of `to`.
  std::size_t skipped = 0;
  /// For each slice of `to`.
  const RowPlaces* places = nullptr;
  /// For each view, or null.
  const double* shifts = nullptr;
  /// A factor for each column of `to`.
  const float* gains = nullptr;
};

/// The two views on either side of an angle. Their weights add up to how far they can be trusted.
struct ViewPair {
  std::uint32_t views[2] = {};
  float weights[2] = {};
};

/// A line that is made from the views about its angle, and from the mirror images of those opposite.
struct LineMix {
  std::uint32_t line = 0;
  ViewPair own;
  ViewPair opposite;
};

/// Lines to make from aligned sinograms, which hold their gains.
struct Mixing {
  /// `own(line)` and `mirrored(line)` read a line of `from`, or the gains, for one place of `to`.
  template <class Own, class Mirrored>
  SINOFLOW_HOST_AND_DEVICE auto value(const LineMix& mix, std::size_t slice, const Own& own,
                                      const Mirrored& mirrored) const {
    const auto sum = mix.own.weights[0] * own(from.line(slice, mix.own.views[0])) +
                     mix.own.weights[1] * own(from.line(slice, mix.own.views[1])) +
                     mix.opposite.weights[0] * mirrored(from.line(slice, mix.opposite.views[0])) +
                     mix.opposite.weights[1] * mirrored(from.line(slice, mix.opposite.views[1]));
    const auto gain = own(gains);
    const auto mean = sum / ((mix.own.weights[0] + mix.own.weights[1]) * gain +
                             (mix.opposite.weights[0] + mix.opposite.weights[1]) * mirrored(gains));
    return from.data == to.data ? mean * gain : mean;
  }

  ConstPlanes from;
  /// It may be `from`, if no line that is made is also read. Those lines then get the gains too.
  Planes to;
  /// Column x of `to` is column `x + own_start` of `from`, and its mirror image `mirrored_start - x`.
  int own_start = 0;
  int mirrored_start = 0;
  const LineMix* mixes = nullptr;
  const float* gains = nullptr;
};

struct AlignmentKernels {
  /// So many views share the work of finding their weights.
  static constexpr std::size_t most_views = 4;

  /// `views` have one shift. `scratch` holds a line of `from` for each.
  void (*align)(const Alignment& alignment, std::size_t slice, Range views, float* scratch);
  void (*mix)(const Mixing& mixing, std::size_t slice, std::size_t index);
};

}  // namespace sinoflow::inline kernels
