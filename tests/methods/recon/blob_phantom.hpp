#pragma once

#include <cmath>
#include <memory>
#include <numbers>
#include <vector>

#include "tests/support/array.hpp"

namespace sinoflow::testing {

/// Gaussian blobs, which end within a few rows and so show whether slices are the right planes.
class BlobPhantom {
 public:
  /// In pixels from the axis's point in the middle row, with y upwards in a slice and z down the axis.
  struct Blob {
    double x, y, z;
  };

  explicit BlobPhantom(std::vector<Blob> blobs) : blobs_(std::move(blobs)) {}

  /// Exact line integrals. The result records the shifts, but not the axis.
  Array scan(const std::vector<double>& angles, std::size_t rows, std::size_t columns, RotationAxis axis,
             const std::vector<double>& shifts = {}) const {
    const double sine = std::sin(axis.tilt * one_degree);
    const double cosine = std::cos(axis.tilt * one_degree);
    Array array({angles.size(), rows, columns}, DType::f32, [&](auto view, auto row, auto column) {
      const double right = static_cast<double>(column) - axis.column - (shifts.empty() ? 0 : shifts[view]);
      const double down = below_middle(row, rows);
      double sum = 0;
      for (const Blob& blob : blobs_) {
        const double across = blob.x * std::cos(angles[view]) + blob.y * std::sin(angles[view]);
        sum += bell(right * cosine - down * sine - across, right * sine + down * cosine - blob.z, 0);
      }
      return sum * width * std::sqrt(2 * std::numbers::pi);
    });
    array.volume.angles = angles;
    if (!shifts.empty()) {
      array.volume.acquisition = {.pixel_size = 1,
                                  .shifts = std::make_shared<const std::vector<double>>(shifts)};
    }
    return array;
  }

  Array slices(std::size_t rows, std::size_t side) const {
    return {{side, rows, side}, DType::f32, [&](auto i, auto row, auto j) {
              double sum = 0;
              for (const Blob& blob : blobs_) {
                sum += bell(below_middle(j, side) - blob.x, below_middle(i, side) + blob.y,
                            below_middle(row, rows) - blob.z);
              }
              return sum;
            }};
  }

 private:
  static constexpr double width = 1.3;

  static double bell(double x, double y, double z) {
    return std::exp(-(x * x + y * y + z * z) / (2 * width * width));
  }

  static double below_middle(std::size_t index, std::size_t count) {
    const std::size_t middle = count / 2;
    return static_cast<double>(index) - static_cast<double>(middle);
  }

  std::vector<Blob> blobs_;
};

}  // namespace sinoflow::testing
