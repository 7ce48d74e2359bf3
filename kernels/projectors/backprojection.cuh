// The direct backprojection without its filter, on the device.
#pragma once

#include "kernels/projectors/slice_groups.cuh"
#include "kernels/simd/planes.hpp"

namespace sinoflow::inline kernels {

/// Voxel (i, j) falls on `origin + j * per_column + i * per_row` of the padded line.
struct Projection {
  double origin;
  double per_column;
  double per_row;
};

/// `centre` is on the padded line.
std::vector<Projection> projection_table(const std::vector<double>& angles, const SliceGeometry& geometry,
                                         double centre);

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
  const Projection* projections;
};

struct BackprojectedSlices {
  __device__ bool keeps(unsigned row, unsigned column) const {
    return row < slices.lines && (mask == nullptr || mask[row].contains(column));
  }

  /// If there is such a voxel.
  __device__ void put(unsigned slice, unsigned row, unsigned column, float sum) const {
    if (slice >= slices.slices || row >= slices.lines || column >= slices.columns) return;
    float& voxel = slices(slice, row, column);
    voxel = adds ? voxel + sum : sum;
  }

  Planes slices;
  const KeptColumns* mask = nullptr;
  /// To what the slices hold.
  bool adds = false;
};

void backproject_in_floats(DetectorLines lines, const BackprojectedSlices& target, Stream& stream);

/// Whether the card has the tensor cores for `backproject_in_halves`.
bool projects_in_halves();
/// It is fastest on this many slices.
inline constexpr std::size_t most_half_slices = 64;
Bytes half_backprojection_scratch(std::size_t angles, std::size_t kept, std::size_t slices);

/// Lines and weights are rounded to half precision, and summed as floats. So the error of a voxel goes with
/// the largest values of its slice's lines.
void backproject_in_halves(DetectorLines lines, const BackprojectedSlices& target, Arena scratch,
                           Stream& stream);

}  // namespace sinoflow::inline kernels
