#pragma once

#include "methods/reconstruct/reconstructor.hpp"

namespace sinoflow::methods {

/// Carries a FourierSpec out on the host. fourier_kernels.hpp says how.
class FourierProjectors : public Reconstructor {
 public:
  explicit FourierProjectors(const FourierSpec& spec);

  std::size_t lanes() const override { return FourierPlan::most_slices; }
  std::unique_ptr<DeviceMethod> on_device() const override { return DeviceVersion<FourierSpec>::of(spec_); }
  Footprint footprint(std::size_t batch) const override;
  void start(Arena& tables) override;
  void run(const View<const float>& sinograms, const View<float>& slices, Context& context) const override;

  /// The footprint where it projects too.
  Footprint footprint_both_ways(std::size_t batch) const;
  /// The transpose of `run`, for a spec with the narrow window, no mask, and zeros behind the lines.
  void project(const View<const float>& slices, const View<float>& sinograms, Context& context) const;

 private:
  std::size_t spectrum_floats() const;
  std::size_t half_transformed_floats() const;
  std::size_t strip_floats() const;
  std::size_t buffer_floats() const;
  FourierMemory take_memory(Arena& scratch, std::size_t slices) const;
  void make_rays(Arena& tables);

  FourierSpec spec_;
  FourierPlan plan_;
};

}  // namespace sinoflow::methods
