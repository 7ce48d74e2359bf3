#pragma once

#include <span>
#include <vector>

#include "loaders/phantom/phantom.hpp"

namespace sinoflow::loaders {

/// The phantom as a sum of ellipsoids whose every horizontal cut is a disc. Lengths are in pixels.
class PhantomObject {
 public:
  struct Body {
    double x, y, row;
    double radius, half_height;
    /// Added to that of the bodies round it.
    double attenuation;

    /// Of its cut; negative where there is none.
    double squared_radius(std::size_t at_row) const;
  };

  explicit PhantomObject(const PhantomOptions& options);

  const std::vector<Body>& bodies() const { return bodies_; }
  double attenuation(double x, double y, std::size_t row) const;

  /// Columns go in groups, since a loop of a fixed length and without a branch is vectorised without -O3.
  static constexpr std::size_t group = 8;

  /// The length that `project` needs: it works in whole groups of columns.
  std::size_t padded_columns() const { return columns_ + group; }
  /// The exact line integrals through the centres of one row's pixels.
  void project(double angle, std::size_t row, std::span<float> integrals) const;

 private:
  std::size_t columns_;
  double axis_;
  std::vector<Body> bodies_;
};

}  // namespace sinoflow::loaders
