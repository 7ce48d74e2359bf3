// How the Fourier projectors fill their lanes, for *.simd.cpp files alone.
#pragma once

#include "kernels/fft/lane_fft.hpp"
#include "kernels/projectors/fourier_kernels.hpp"

namespace sinoflow::inline kernels::SINOFLOW_ISA {

/// Where a band lies between the second pass and the third.
class Band {
 public:
  static constexpr std::size_t rows = 2 * float_lanes;

  Band(const FourierPlan& plan, const FourierMemory& batch, std::size_t slice, std::size_t band)
      : tiles_(divide_up(plan.grid_rows, tile_rows)),
        stride_(plan.tile_stride * tile_size),
        first_(as_complex(batch.half_transformed) + slice * tiles_ * stride_ + band * tile_size) {}

  /// An element for each of the band's halves.
  Complex* at(std::size_t grid_row) const {
    return first_ + grid_row / tile_rows * stride_ + grid_row % tile_rows * 2;
  }

  Upcoming pieces() const {
    return {{{first_, tiles_, tile_size * sizeof(Complex), stride_ * sizeof(Complex)}}};
  }

 private:
  static constexpr std::size_t tile_rows = FourierPlan::tile_rows;
  static constexpr std::size_t tile_size = 2 * tile_rows;
  std::size_t tiles_;
  std::size_t stride_;
  Complex* first_;
};

/// Calls `action` with the depth as a std::integral_constant.
template <class Action>
void with_fourier_depth(std::size_t depth, const Action& action) {
  switch (depth) {
    case 1: return action(std::integral_constant<std::size_t, 1>());
    case 2: return action(std::integral_constant<std::size_t, 2>());
    default: return action(std::integral_constant<std::size_t, FourierPlan::most_slices>());
  }
}

/// Every other line from `first_angle` on, in lane `pair * depth + slice`. Other lanes are left alone.
template <class T>
void lines_by_lane(const View<T>& sinograms, std::size_t depth, std::size_t first_angle,
                   T* (&lines)[float_lanes]) {
  for (std::size_t lane = 0; lane < float_lanes; ++lane) {
    const std::size_t angle = first_angle + lane / depth * 2;
    const std::size_t row = sinograms.rows.begin + lane % depth;
    if (angle < sinograms.angles.end && row < sinograms.rows.end) lines[lane] = sinograms.line(angle, row);
  }
}

/// The weights of the even and of the odd ones of some angles, in those lanes.
inline void weights_by_lane(const FourierPlan& plan, std::size_t depth, std::size_t first_angle,
                            std::size_t angles, Complex (&weights)[2]) {
  for (std::size_t i = 0; i < angles * depth; ++i) {
    const std::size_t lane = i / depth / 2 * depth + i % depth;
    weights[i / depth % 2].re[lane] = plan.weights[first_angle + i / depth].re;
    weights[i / depth % 2].im[lane] = plan.weights[first_angle + i / depth].im;
  }
}

}  // namespace sinoflow::inline kernels::SINOFLOW_ISA
