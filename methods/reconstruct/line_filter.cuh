#pragma once

#include <optional>

#include "kernels/projectors/backprojection.hpp"
#include "kernels/projectors/line_pairs.cuh"
#include "runtime/device/cuda/fft.cuh"
#include "runtime/method/device_method.hpp"

namespace sinoflow::methods {

/// Carries a LineFilterSpec out on the device.
class DeviceLineFilter {
 public:
  explicit DeviceLineFilter(LineFilterSpec spec);

  DeviceFootprint footprint(std::size_t slices) const;
  void start(Arena& tables, DeviceContext& context);
  /// The result is taken from `scratch`, and the rest of the footprint is free again.
  LinePairs run(const View<const float>& sinograms, Arena& scratch, Stream& stream) const;

  Bytes result_bytes(std::size_t slices) const;

 private:
  std::size_t slice_stride() const;

  LineFilterSpec spec_;
  FftShape lines_;
  std::optional<Fft> fft_;
  const float* response_ = nullptr;
  const float* weights_ = nullptr;
};

}  // namespace sinoflow::methods
