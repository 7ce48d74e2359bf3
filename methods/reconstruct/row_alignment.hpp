// A pass in front of a reconstruction. It moves each row's axis to one column, so that slices can still share
// the work of finding their places, and weighs the columns.
#pragma once

#include <functional>
#include <vector>

#include "kernels/simd/planes.hpp"
#include "methods/reconstruct/reconstructor.hpp"
#include "runtime/device/host_and_device.hpp"

namespace sinoflow::methods {

/// Reads a line between its samples: column x is the sum of `weights[k]` times column `x + first + k`.
struct LineShift {
  static constexpr int taps = 8;

  /// Lanczos's kernel. It reads column `x + distance` at x.
  static LineShift by(double distance);

  /// The line's ends are repeated.
  SINOFLOW_HOST_AND_DEVICE float read(const float* line, int columns, int x) const {
    float sum = 0;
    for (int k = 0; k < taps; ++k) {
      const int column = x + first + k;
      sum += weights[k] * line[column < 0 ? 0 : (column < columns ? column : columns - 1)];
    }
    return sum;
  }

  int first = 0;
  float weights[taps] = {};
};

/// Column x of an aligned row is `gain(x)` times the row at `x + shift(row)`.
struct RowAlignment {
  /// Of the aligned sinograms.
  Shape shape;
  std::function<double(std::size_t row)> shift;
  std::function<float(std::size_t column)> gain;

  std::vector<LineShift> shift_table() const;
  std::vector<float> gain_table() const;
  Bytes table_bytes() const { return bytes_for<LineShift>(shape.rows) + bytes_for<float>(shape.columns); }
  PlaneShape sinogram() const { return {shape.angles, shape.columns}; }
};

struct AlignedDeviceSpec {
  RowAlignment alignment;
  std::shared_ptr<DeviceMethod> next;
};

/// Aligns the sinograms, and hands them to `next`.
std::unique_ptr<Reconstructor> with_aligned_rows(RowAlignment alignment, std::unique_ptr<Reconstructor> next);

}  // namespace sinoflow::methods
