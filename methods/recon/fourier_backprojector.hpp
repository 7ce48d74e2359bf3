#pragma once

#include "methods/recon/fourier_kernels.hpp"
#include "methods/recon/ramp_filters.hpp"
#include "runtime/core/volume.hpp"
#include "runtime/method/context.hpp"

namespace sinoflow {

/// Filters each line circularly, and sums over the angles with band-limited interpolation. The padded line
/// repeats for ever. fourier_kernels.hpp says how.
class FourierBackprojector {
 public:
  static constexpr std::size_t lanes = FourierPlan::most_slices;

  /// A factor for the voxels at an offset from the axis: to the right for a column, upwards for a row.
  using Shading = FunctionRef<double(double offset)>;

  /// The axis lies on a voxel, and no side of the slice is longer than a padded line, which has at least 4
  /// samples. `taps` is one of GriddingWindow's. Throws Error for a sinogram that is too large.
  FourierBackprojector(const Volume& sinograms, const LinePadding& padding, const SliceGeometry& geometry,
                       std::size_t taps);

  Footprint footprint(std::size_t batch) const;

  /// `centre` is on the detector, before padding.
  void start(Arena& tables, const FilterResponse& response, double centre, Shading shading);

  /// For up to `lanes` slices.
  void run(const View<const float>& sinograms, const View<float>& slices, Context& context) const;

 private:
  void make_response(Arena& tables, const FilterResponse& response, double centre);
  void make_rays(Arena& tables);
  std::size_t spectrum_floats() const;
  std::size_t half_transformed_floats() const;
  std::size_t buffer_floats() const;

  std::vector<double> angles_;
  std::size_t grid_across_;
  std::size_t grid_down_;
  FourierPlan plan_;
};

}  // namespace sinoflow
