// What the line methods do to each value, on the host and on the device.
#pragma once

#include "kernels/simd/value_maths.hpp"

namespace sinoflow::inline kernels {

/// Our own methods take the logarithm of no less. It is just below one count of a 16-bit detector.
inline constexpr float least_transmission = 1e-5F;

/// v = (x - d) / max(flat_factor * flat - d, least_span), with d = dark_factor * dark. Then, in this order:
struct Correction {
  float dark_factor = 1;
  float flat_factor = 1;
  float least_span = 0;
  bool minus_log = false;
  bool no_negatives = false;
  bool no_nans = false;
  /// A larger magnitude becomes +cutoff.
  float cutoff = float_infinity;
  float upper = float_infinity;
  float lower = -float_infinity;

  /// NaN passes each of the limits.
  template <class Lanes, class Floats>
  SINOFLOW_HOST_AND_DEVICE Floats of(Floats x, Floats dark, Floats flat) const {
    const Floats d = dark * dark_factor;
    const Floats span = flat * flat_factor - d;
    Floats v = (x - d) / (Lanes::all(least_span) > span ? Lanes::all(least_span) : span);
    if (minus_log) v = negative_logarithm<Lanes>(v);
    if (no_negatives) v = Floats{} > v ? Floats{} : v;
    if (no_nans) v = finite_or_zero<Lanes>(v);
    v = Lanes::absolute(v) > cutoff ? Lanes::all(cutoff) : v;
    v = Lanes::all(upper) < v ? Lanes::all(upper) : v;
    return Lanes::all(lower) > v ? Lanes::all(lower) : v;
  }
};

/// One row of the flat at some moment: `share` of the way from that of one run of flats to that of the next.
struct FlatBlend {
  const float* earlier;
  const float* later;
  float share;

  /// `first` is the row in the first run's image, and each image has `pixels`.
  SINOFLOW_HOST_AND_DEVICE static FlatBlend at(float moment, const float* first, std::size_t pixels) {
    const auto run = static_cast<std::size_t>(moment);
    const float rest = moment - static_cast<float>(run);
    return {first + run * pixels, first + (rest > 0 ? run + 1 : run) * pixels, rest};
  }

  template <class Floats>
  SINOFLOW_HOST_AND_DEVICE Floats of(Floats from, Floats to) const {
    return from + (to - from) * share;
  }
};

/// (x - dark) * gain / (flat - dark), or its negative logarithm.
struct Transmission {
  /// Without one, the dark is only subtracted.
  bool has_flat = true;
  bool minus_log = true;
  /// Of the projection at hand.
  float gain = 1;

  SINOFLOW_HOST_AND_DEVICE float of_air() const { return minus_log ? 0 : 1; }

  template <class Lanes, class Floats>
  SINOFLOW_HOST_AND_DEVICE Floats of(Floats x, Floats dark, Floats flat) const {
    // NaN passes it, for the runtime to warn of.
    constexpr float least = least_transmission;
    const Floats counts = (x - dark) * gain;
    const Floats v = has_flat ? counts / (flat - dark) : counts;
    if (!minus_log) return v;
    const Floats result = negative_logarithm_of_normal<Lanes>(v > least ? v : Lanes::all(least), Floats{});
    return v < float_infinity ? result : -v;
  }
};

/// floor((clip(x, low, high) - low) * scale), and exactly `top` from `high` on. NaN and infinity count as 0.
struct Rescaling {
  double low;
  double high;
  double scale;
  double top;

  /// All but the floor. In double precision, or 32-bit results would come in steps of 256.
  template <class Doubles>
  SINOFLOW_HOST_AND_DEVICE Doubles of(Doubles x) const {
    const Doubles zeros{};
    const Doubles lows = low - zeros;
    const Doubles tops = top - zeros;
    x = (x > -x ? x : -x) < static_cast<double>(float_infinity) ? x : zeros;
    const Doubles level = ((x > lows ? x : lows) - low) * scale;
    return x >= high ? tops : (level < tops ? level : tops);
  }
};

/// A divisor that changes steadily along a line.
struct Ramp {
  float first = 1;
  float slope = 0;

  template <class Floats>
  SINOFLOW_HOST_AND_DEVICE Floats divide(Floats x, Floats column) const {
    return x / (first + slope * column);
  }
};

/// The ramp from the mean of the first `columns` values of a line to that of the last.
struct AirAtEnds {
  std::size_t columns = 1;

  SINOFLOW_HOST_AND_DEVICE Ramp ramp(const float* line, std::size_t length) const {
    const double left = level(line);
    const double rise = level(line + length - columns) - left;
    return {static_cast<float>(left),
            length > 1 ? static_cast<float>(rise / static_cast<double>(length - 1)) : 0};
  }

  /// A dead edge must not flip the line's sign.
  SINOFLOW_HOST_AND_DEVICE double level(const float* air) const {
    double sum = 0;
    for (std::size_t x = 0; x < columns; ++x) sum += air[x];
    return sum > 0 ? sum / static_cast<double>(columns) : 1;
  }
};

}  // namespace sinoflow::inline kernels
