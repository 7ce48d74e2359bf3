#pragma once

#include <cmath>

#include "kernels/borders/border.hpp"
#include "kernels/interpolate/b_spline.hpp"
#include "kernels/lines/generate.cuh"

namespace sinoflow::inline kernels {

/// Calls `action` with the order as a std::integral_constant.
template <std::size_t candidate = highest_spline_order, class Action>
void with_spline_order(std::size_t order, const Action& action) {
  if (order == candidate) return action(std::integral_constant<std::size_t, candidate>());
  if constexpr (candidate > 0) with_spline_order<candidate - 1>(order, action);
}

/// A formula for those of the extended signal, with `margin` more at either end. Threads cannot share a
/// recursion, so each sums over its response to an impulse.
class SplineCoefficients {
 public:
  SplineCoefficients(const AlongAxis& samples, std::size_t order, Extension extension, std::size_t margin)
      : samples_(samples), margin_(static_cast<int>(margin)), extension_(extension) {
    with_spline_order(order, [&](auto constant) {
      find_coefficients<decltype(constant)::value>([](std::ptrdiff_t x) { return x == 0 ? 1.0F : 0.0F; },
                                                   spline_horizon, weights_);
    });
    while (reach_ > 0 && std::abs(weights_[reach_]) < 1e-8F) --reach_;
  }

  __device__ float operator()(std::size_t slice, std::size_t line, std::size_t column) const {
    const PlaneLine samples = samples_.through(slice, line, column);
    const int x = static_cast<int>(samples_.place(line, column)) - margin_;
    const bool is_inside = x >= reach_ && x + reach_ < static_cast<int>(samples.length);
    const auto sample = [&](int index) {
      if (is_inside) return samples(index);
      const std::optional<std::size_t> source = extended_index(index, samples.length, extension_);
      return source ? samples(*source) : 0;
    };
    float sum = 0;
#pragma unroll
    for (int distance = spline_horizon - 1; distance > 0; --distance) {
      if (distance <= reach_)
        sum = fmaf(weights_[distance], sample(x - distance) + sample(x + distance), sum);
    }
    return fmaf(weights_[0], sample(x), sum);
  }

 private:
  AlongAxis samples_;
  int margin_;
  int reach_ = spline_horizon - 1;
  Extension extension_;
  float weights_[spline_horizon] = {};
};

}  // namespace sinoflow::inline kernels
