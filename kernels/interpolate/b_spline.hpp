// Interpolating B-splines on equally spaced samples, after Unser, Aldroubi and Eden, IEEE Trans. Signal
// Process. 41, 821 (1993). A value may be a number, or anything that holds one for each of several signals.
#pragma once

#include <cstddef>

#include "kernels/simd/value_maths.hpp"

namespace sinoflow::inline kernels {

inline constexpr std::size_t highest_spline_order = 5;

/// Of the filter that turns samples into coefficients. An order has `order / 2` of them.
inline constexpr float spline_poles[highest_spline_order + 1][2] = {{},
                                                                    {},
                                                                    {-0.171572875F},
                                                                    {-0.267949192F},
                                                                    {-0.361341226F, -0.0137254293F},
                                                                    {-0.430575347F, -0.0430962882F}};

/// Any pole to this power is lost in rounding.
inline constexpr std::ptrdiff_t spline_horizon = 20;

/// The coefficients 0 to `count - 1` of the spline through `sample(x)`, which is asked for `spline_horizon`
/// more at either end. They may take the place of the samples.
template <std::size_t order, class V, class Signal>
void find_coefficients(Signal sample, std::ptrdiff_t count, V* coefficients) {
  if constexpr (order < 2) {
    for (std::ptrdiff_t x = 0; x < count; ++x) coefficients[x] = sample(x);
  } else {
    constexpr float first_pole = spline_poles[order][0];
    constexpr float second_pole = spline_poles[order][1];
    constexpr auto root_of_gain = (1.0 - first_pole) * (1.0 - second_pole);
    constexpr auto gain = static_cast<float>(root_of_gain * root_of_gain);
    V first{};
    V second{};
    const auto filter = [&](V value) {
      first = first * first_pole + value;
      if (order < 4) return first;
      return second = second * second_pole + first;
    };
    V beyond[spline_horizon];
    for (std::ptrdiff_t x = 0; x < spline_horizon; ++x) beyond[x] = sample(count + x);
    for (std::ptrdiff_t x = -spline_horizon; x < 0; ++x) filter(sample(x));
    for (std::ptrdiff_t x = 0; x < count; ++x) coefficients[x] = filter(sample(x));
    for (V& value : beyond) value = filter(value);
    first = second = V{};
    for (std::ptrdiff_t x = spline_horizon; x-- > 0;) filter(beyond[x]);
    for (std::ptrdiff_t x = count; x-- > 0;) coefficients[x] = filter(coefficients[x]) * gain;
  }
}

/// The spline at t is the sum of `order + 1` coefficients from `floor(u) - order / 2` on, times these weights
/// for the fraction of u. For an odd order u is t, and for an even one t + 1/2.
template <std::size_t order, class V>
SINOFLOW_HOST_AND_DEVICE void spline_weights(V fraction, V* weights) {
  weights[0] = V{} + 1.0F;
  // The recurrence of Cox and de Boor.
  for (std::size_t degree = 1; degree <= order; ++degree) {
    V carried{};
    for (std::size_t tap = 0; tap < degree; ++tap) {
      const V share = (static_cast<float>(tap + 1) - fraction) * (1.0F / static_cast<float>(degree));
      const V kept = weights[tap] * share;
      const V passed_on = weights[tap] - kept;
      weights[tap] = carried + kept;
      carried = passed_on;
    }
    weights[degree] = carried;
  }
}

/// That u, counted from a sample's own `place`, for one that is read `shift` away but within the signal. The
/// two are kept apart, since their sum would cost the shift 12 bits. NaN goes to the start.
template <std::size_t order, class V>
SINOFLOW_HOST_AND_DEVICE V spline_offset(V shift, V place, float last_place) {
  return minimum(maximum(shift, -place), last_place - place) + (order % 2 == 0 ? 0.5F : 0.0F);
}

}  // namespace sinoflow::inline kernels
