#pragma once

#include <optional>

#include "kernels/projectors/fourier_spec.hpp"
#include "kernels/simd/planes.hpp"
#include "runtime/device/cuda/fft.cuh"
#include "runtime/method/device_method.hpp"

namespace sinoflow::methods {

struct CellSource;
struct SampledRay;

/// As `FourierProjectors::project`, on the device. It takes a slice at a time.
class DeviceFourierProjector {
 public:
  explicit DeviceFourierProjector(const FourierSpec& spec);

  DeviceFootprint footprint() const;
  void start(Arena& tables, DeviceContext& context);
  void run(const ConstPlanes& slices, const Planes& sinograms, Arena scratch, Stream& stream) const;

 private:
  std::size_t spectrum_cells() const { return grid_.height * (grid_.length / 2 + 1); }

  FourierSpec spec_;
  FftShape grid_;
  FftShape lines_;
  std::optional<Fft> grid_fft_;
  std::optional<Fft> line_fft_;
  const CellSource* rows_ = nullptr;
  const CellSource* columns_ = nullptr;
  const SampledRay* rays_ = nullptr;
  const Phasor* response_ = nullptr;
};

}  // namespace sinoflow::methods
