#pragma once

#include "methods/recon/direct_kernels.hpp"
#include "methods/recon/ramp_filters.hpp"
#include "runtime/core/volume.hpp"
#include "runtime/method/context.hpp"

namespace sinoflow {

/// Filters each line circularly, and sums over the angles with linear interpolation. Beyond the padded line
/// there are zeros.
class DirectBackprojector {
 public:
  static constexpr std::size_t lanes = DirectPlan::most_slices;

  DirectBackprojector(const Volume& sinograms, const LinePadding& padding, const SliceGeometry& geometry);

  Footprint footprint(std::size_t batch) const;

  /// `centre` is on the detector, before padding.
  void start(Arena& tables, const FilterResponse& response, double centre);

  /// For up to `lanes` slices.
  void run(const View<const float>& sinograms, const View<float>& slices, Context& context) const;

 private:
  std::size_t line_stride() const;

  std::vector<double> angles_;
  DirectPlan plan_;
};

}  // namespace sinoflow
