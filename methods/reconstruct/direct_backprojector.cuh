// The direct backprojection without its filter.
#pragma once

#include "kernels/projectors/slice_groups.cuh"

namespace sinoflow::methods {

/// Voxel (i, j) falls on `origin + j * per_column + i * per_row` of the padded line.
struct Projection {
  double origin;
  double per_column;
  double per_row;
};

/// `centre` is on the padded line.
std::vector<Projection> projection_table(const std::vector<double>& angles, const SliceGeometry& geometry,
                                         double centre);

/// The sinograms of up to `deepest_group` slices.
struct DetectorLines {
  __device__ const float* sample(unsigned slice, unsigned angle, unsigned bin) const {
    const unsigned second = angle & pairing;
    return data + slice * slice_stride + std::size_t{angle - second} * length + ((bin << pairing) + second);
  }

  const float* data;
  std::size_t slice_stride;
  unsigned length;
  /// The bins from this one on count as 0.
  unsigned kept = length;
  /// 1 where two lines are interleaved, as in LinePairs; else 0.
  unsigned pairing;
  unsigned angles;
  unsigned slices;
  const Projection* projections;
};

/// `mask` may be null.
void backproject_lines(const DetectorLines& lines, const KeptColumns* mask, const View<float>& slices,
                       Stream& stream);

}  // namespace sinoflow::methods
