#pragma once

#include "kernels/projectors/fourier_spec.hpp"
#include "runtime/device/cuda/calls.cuh"
#include "runtime/method/device_method.hpp"

namespace sinoflow::methods {

/// As `GriddingWindow::at`.
template <unsigned taps>
__device__ __forceinline__ float gridding_weight(const GriddingWindow& window, float distance) {
  constexpr int terms = GriddingWindow::terms_for(taps);
  const float z = fmaxf(fmaf(-distance, distance, taps * taps / 4.0F), 0.0F);
  float sum = window.coefficients[terms - 1];
#pragma unroll
  for (int n = terms - 2; n >= 0; --n) sum = fmaf(sum, z, window.coefficients[n]);
  return sum * z;
}

/// Where an angle's filtered spectrum belongs.
struct alignas(8) RayPlace {
  unsigned ray;
  /// The factor for its imaginary parts.
  float turn;
};

/// The cells from one bin of a ray to the next, and their inverses, kept finite.
struct alignas(16) RaySteps {
  /// Never negative.
  float across;
  float down;
  float bins_per_across;
  float bins_per_down;
};

/// Takes polar samples to the half of a Cartesian grid that a real slice needs.
class Gridding {
 public:
  static Bytes table_bytes(const FourierSpec& spec);

  /// It borrows the spec.
  Gridding(const FourierSpec& spec, Arena& tables, DeviceContext& context);

  /// On the device, for each angle.
  const RayPlace* places() const { return places_; }

  /// `samples` are by ray, bin and slice, for `group_depth(slices)` slices. Each grid is in the order of a
  /// real transform's spectrum.
  void gather(const float2* samples, std::size_t slices, float2* grids, std::size_t grid_stride,
              Stream& stream) const;

 private:
  const FourierSpec& spec_;
  const RayPlace* places_;
  const RaySteps* rays_;
  const unsigned* first_rays_;
};

}  // namespace sinoflow::methods
