#pragma once

#include "kernels/projectors/fourier_spec.hpp"
#include "methods/reconstruct/reconstructor.hpp"

namespace sinoflow {

/// Carries a FourierSpec out on the host. fourier_kernels.hpp says how.
class FourierBackprojector : public Reconstructor {
 public:
  static constexpr std::size_t lanes = FourierPlan::most_slices;

  /// Throws Error for a sinogram that is too large.
  explicit FourierBackprojector(const FourierSpec& spec);

  std::unique_ptr<DeviceMethod> on_device() const override { return DeviceVersion<FourierSpec>::of(spec_); }

  Footprint footprint(std::size_t batch) const override;

  void start(Arena& tables) override;

  /// For up to `lanes` slices.
  void run(const View<const float>& sinograms, const View<float>& slices, Context& context) const override;

 private:
  void make_response(Arena& tables);
  void make_rays(Arena& tables);
  std::size_t spectrum_floats() const;
  std::size_t half_transformed_floats() const;
  std::size_t buffer_floats() const;

  FourierSpec spec_;
  FourierPlan plan_;
};

}  // namespace sinoflow
