#pragma once

#include "kernels/correlation/centre_kernels.hpp"
#include "methods/centre/vo_search.hpp"
#include "runtime/method/context.hpp"

namespace sinoflow::methods {

/// A consistent sinogram of a full turn has no energy in a double wedge of its spectrum. A seam has.
struct Wedge {
  /// The sample's size over the detector's. A larger one narrows the wedge.
  double ratio = 0.5;
  /// Angular bins that are left out at its tip.
  std::size_t drop = 20;

  /// The largest |q| that is kept at the signed angular frequency `v` of twice `rows`, or 0 if none is.
  double reach(double v, std::size_t rows) const;
};

/// Vo's score, on the CPU.
class SeamScorer : public AxisScorer {
 public:
  /// What it takes to score a sinogram of that size at `scale`. It has no tables.
  static Footprint footprint(std::size_t rows, std::size_t columns, const Scale& scale);

  SeamScorer(const Plane& sinogram, const Wedge& wedge, const Context& context)
      : sinogram_(sinogram), wedge_(wedge), context_(context) {}

  void set_scale(const Scale& scale) override;
  std::vector<double> scores(std::span<const double> axes) override;

 private:
  BinGroup bin_group(std::size_t index) const;
  std::vector<double> scores(const AxisRun& run);

  Plane sinogram_;
  Wedge wedge_;
  const Context& context_;
  // These belong to the last scale.
  std::size_t rows_ = 0;
  AngleSpectrum spectrum_;
  std::span<double> shares_;
};

}  // namespace sinoflow::methods
